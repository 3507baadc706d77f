/* A driver of the example's block on clbake's loaders and transports. Its transfers are of whole words. */

#include <clbake_driver.h>
#include <string.h>

#define BLOCK_RAM 0x80000000u
enum { WINDOW_RAM = 0x2000, RAM_BYTES = 0x2000, IDLE = 4 };

static int is_idle(clbake_fpga *fpga) {
    uint32_t control;
    int status = clbake_fpga_read(fpga, 0, &control, 1);
    return status != CLBAKE_OK ? status : control & IDLE ? CLBAKE_OK : CLBAKE_RUNNING;
}

static int probe(clbake_device *device) {
    device->memory_bytes = RAM_BYTES;
    return clbake_fpga_probe(device);
}

static int open_block(clbake_device *device) {
    device->set_heap(device, BLOCK_RAM, RAM_BYTES);
    return (device->state = clbake_fpga_open(device, is_idle)) ? CLBAKE_OK : CLBAKE_FAILED;
}

static void close_block(clbake_device *device) { clbake_fpga_close(device->state); }

static int write_words(clbake_device *device, uint64_t to, const void *from, size_t bytes) {
    return clbake_fpga_write(device->state, to - BLOCK_RAM + WINDOW_RAM, from, bytes / 4);
}

static int read_words(clbake_device *device, void *to, uint64_t from, size_t bytes) {
    return clbake_fpga_read(device->state, from - BLOCK_RAM + WINDOW_RAM, to, bytes / 4);
}

static int load(clbake_device *device, const void *image, size_t bytes, uint64_t *code) { return CLBAKE_OK; }
static void unload(clbake_device *device, uint64_t code) {}

static int launch(clbake_device *device, const clbake_launch *launch) {
    /* Four arguments, three offsets, and then the global size. */
    const uint32_t *block = launch->block;
    const uint32_t registers[] = {block[0], 0, block[1], 0, block[2], 0, block[3], 0, block[7]};
    if (strcmp(launch->name, "scale") || clbake_fpga_write(device->state, 0x10, registers, 9))
        return CLBAKE_FAILED;
    return clbake_fpga_write(device->state, 0, &(uint32_t){1}, 1);
}

static int wait_for_block(clbake_device *device, uint64_t timeout_ns, uint64_t *busy_ns) {
    int status = clbake_fpga_wait(device->state, timeout_ns);
    return status != CLBAKE_OK ? status : is_idle(device->state);
}

const clbake_driver clbake_driver_own = {
    CLBAKE_DRIVER_VERSION, probe, open_block, close_block, .write = write_words, .read = read_words,
    .load = load, .unload = unload, .launch = launch, .wait = wait_for_block,
};
