/* The driver of `clbake new-device mine`, made to use buffers in place and to say what it is given. */

#define clbake_driver_mine copying
#include "mine/driver.c"
#undef clbake_driver_mine

static int open_and_tell(clbake_device *device) {
    clbake_blob inside, outside;
    if (device->blob(device, "firmware", &inside) || device->blob(device, "bitstream", &outside) || outside.data ||
        !device->blob(device, "other", &outside) || device->setting(device, "other"))
        return CLBAKE_FAILED;
    fprintf(stderr, "port %s\n", device->setting(device, "port"));
    fprintf(stderr, "firmware %.*s %02x%02x\n", (int)inside.bytes, (const char *)inside.data, inside.sha256[0], inside.sha256[1]);
    fprintf(stderr, "bitstream %d %02x%02x\n", (int)outside.bytes, outside.sha256[0], outside.sha256[1]);
    return open_device(device);
}

static int import(clbake_device *device, void *host, size_t bytes, uint64_t *address) {
    *address = (uintptr_t)host;
    return CLBAKE_OK;
}

static int sync_caches(clbake_device *device, uint64_t address, uint64_t bytes, int to_device) {
    fprintf(stderr, "sync %d\n", to_device);
    return CLBAKE_OK;
}

static void release(clbake_device *device, uint64_t address) {}
static int no_write(clbake_device *device, uint64_t to, const void *from, size_t bytes) { return CLBAKE_FAILED; }
static int no_read(clbake_device *device, void *to, uint64_t from, size_t bytes) { return CLBAKE_FAILED; }

const clbake_driver clbake_driver_mine = {
    CLBAKE_DRIVER_VERSION, probe, open_and_tell, close_device, .release = release, .write = no_write,
    .read = no_read, .load = load, .unload = unload, .launch = launch, .wait = wait_for_kernel,
    .import = import, .sync = sync_caches,
};
