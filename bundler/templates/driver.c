/* A driver to start from; clbake_driver.h says what each function must do.
 *
 * The device is a stand-in: its memory is a block of this process, and its code a shared library.
 * Replace the body of one function at a time with what your hardware needs. */

#define _GNU_SOURCE
#include <clbake_driver.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEMORY_BYTES = 64 << 20, PROGRAMS = 16 };

struct state {
    char *memory;
    struct { void *library; int file; } programs[PROGRAMS];
};

/* With `work-items = "loop"`, every kernel has this type. It runs the groups from first up to end. */
typedef uint32_t kernel(const void *arguments, const void *geometry, size_t first, size_t end,
                        void *scratch, const void *unused);

static int fail(clbake_device *device, const char *why) {
    device->report(device, why);
    return CLBAKE_FAILED;
}

static int probe(clbake_device *device) {
    device->memory_bytes = MEMORY_BYTES;
    return CLBAKE_OK;
}

static int open_device(clbake_device *device) {
    struct state *state = calloc(1, sizeof *state);
    if (!state || !(state->memory = malloc(MEMORY_BYTES))) {
        free(state);
        return fail(device, "there is no memory for it");
    }
    device->state = state;
    device->set_heap(device, (uintptr_t)state->memory, MEMORY_BYTES);
    return CLBAKE_OK;
}

static int write_memory(clbake_device *device, uint64_t to, const void *from, size_t bytes) {
    memcpy((void *)(uintptr_t)to, from, bytes);
    return CLBAKE_OK;
}

static int read_memory(clbake_device *device, void *to, uint64_t from, size_t bytes) {
    memcpy(to, (const void *)(uintptr_t)from, bytes);
    return CLBAKE_OK;
}

static int load(clbake_device *device, const void *image, size_t bytes, uint64_t *code) {
    struct state *state = device->state;
    int slot = 0;
    while (slot < PROGRAMS && state->programs[slot].library)
        slot++;
    if (slot == PROGRAMS)
        return CLBAKE_NO_MEMORY;
    char path[32];
    int file = memfd_create("kernels", MFD_CLOEXEC);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (write(file, image, bytes) != (ssize_t)bytes || !(state->programs[slot].library = dlopen(path, RTLD_NOW))) {
        const char *why = dlerror();
        close(file);
        return fail(device, why ? why : "a program's code cannot be loaded");
    }
    state->programs[slot].file = file;
    *code = slot;
    return CLBAKE_OK;
}

static void unload(clbake_device *device, uint64_t code) {
    struct state *state = device->state;
    dlclose(state->programs[code].library);
    close(state->programs[code].file);
    state->programs[code].library = NULL;
}

static void close_device(clbake_device *device) {
    struct state *state = device->state;
    for (int slot = 0; slot < PROGRAMS; slot++)
        if (state->programs[slot].library)
            unload(device, slot);
    free(state->memory);
    free(state);
}

static int launch(clbake_device *device, const clbake_launch *launch) {
    struct state *state = device->state;
    kernel *run = (kernel *)dlsym(state->programs[launch->code].library, launch->name);
    if (!run)
        return fail(device, "the code lacks the kernel");
    uint64_t scratch;
    int status = device->heap_allocate(device, launch->scratch_bytes, &scratch);
    if (status != CLBAKE_OK)
        return status;
    const char *block = launch->block;
    size_t groups = launch->num_groups[0] * launch->num_groups[1] * launch->num_groups[2];
    status = run(block, block + launch->geometry_offset, 0, groups, (void *)(uintptr_t)scratch, NULL);
    device->heap_release(device, scratch);
    return status == 0 ? CLBAKE_OK : fail(device, "the kernel trapped");
}

/* Here launch has run the kernel to its end. Hardware would be polled, or its interrupt awaited. */
static int wait_for_kernel(clbake_device *device, uint64_t timeout_ns, uint64_t *busy_ns) {
    return CLBAKE_OK;
}

const clbake_driver clbake_driver_@SYMBOL@ = {
    .version = CLBAKE_DRIVER_VERSION,
    .probe = probe,
    .open = open_device,
    .close = close_device,
    .write = write_memory,
    .read = read_memory,
    .load = load,
    .unload = unload,
    .launch = launch,
    .wait = wait_for_kernel,
};
