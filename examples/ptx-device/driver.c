/* A driver on CUDA's driver API. It loads only finished machine code, so the machine needs libcuda
 * and nothing else, and the build needs none of CUDA's headers. */

#define _GNU_SOURCE
#include <clbake_driver.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void *handle;
enum { OUT_OF_MEMORY = 2, NO_BINARY_FOR_GPU = 209, NOT_READY = 600 };
enum { MULTIPROCESSOR_COUNT = 16, CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, NON_BLOCKING = 1 };

#define CUDA_FUNCTIONS(F)                                                                            \
    F(cuInit, unsigned)                                                                              \
    F(cuGetErrorName, int, const char **)                                                            \
    F(cuDeviceGet, int *, int)                                                                       \
    F(cuDeviceGetAttribute, int *, int, int)                                                         \
    F(cuDeviceTotalMem_v2, size_t *, int)                                                            \
    F(cuCtxCreate_v2, handle *, unsigned, int)                                                       \
    F(cuCtxDestroy_v2, handle)                                                                       \
    F(cuCtxPushCurrent_v2, handle)                                                                   \
    F(cuCtxPopCurrent_v2, handle *)                                                                  \
    F(cuStreamCreate, handle *, unsigned)                                                            \
    F(cuStreamQuery, handle)                                                                         \
    F(cuStreamSynchronize, handle)                                                                   \
    F(cuEventCreate, handle *, unsigned)                                                             \
    F(cuEventRecord, handle, handle)                                                                 \
    F(cuEventElapsedTime, float *, handle, handle)                                                   \
    F(cuMemAlloc_v2, uint64_t *, size_t)                                                             \
    F(cuMemFree_v2, uint64_t)                                                                        \
    F(cuMemcpyHtoDAsync_v2, uint64_t, const void *, size_t, handle)                                  \
    F(cuMemcpyDtoHAsync_v2, void *, uint64_t, size_t, handle)                                        \
    F(cuMemcpyDtoDAsync_v2, uint64_t, uint64_t, size_t, handle)                                      \
    F(cuModuleLoadData, handle *, const void *)                                                      \
    F(cuModuleUnload, handle)                                                                        \
    F(cuModuleGetFunction, handle *, handle, const char *)                                           \
    F(cuLaunchKernel, handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
      handle, void **, void **)

#define DECLARE(name, ...) static int (*name)(__VA_ARGS__);
CUDA_FUNCTIONS(DECLARE)

struct gpu {
    int number;
    handle context;
    /* Two streams, so that a transfer need not wait for a kernel. */
    handle kernels, transfers;
    handle started, ended;
    int is_timed;
    uint64_t launched_ns;
};

static uint64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static int fail(clbake_device *device, const char *doing, int error) {
    const char *name = "an unknown error";
    char text[200];
    cuGetErrorName(error, &name);
    snprintf(text, sizeof text, "%s gave %s", doing, name);
    device->report(device, text);
    return CLBAKE_FAILED;
}

/* Any thread may call, and may have a CUDA context of its own. */
static struct gpu *enter(clbake_device *device) {
    struct gpu *gpu = device->state;
    cuCtxPushCurrent_v2(gpu->context);
    return gpu;
}

/* Undoes enter, and turns CUDA's result into clbake's. */
static int leave(clbake_device *device, const char *doing, int error) {
    struct gpu *gpu = device->state;
    int status = error == 0 ? CLBAKE_OK : error == OUT_OF_MEMORY ? CLBAKE_NO_MEMORY : fail(device, doing, error);
    /* After a kernel's fault, every call of the process fails, and CUDA offers no way back. */
    if (status == CLBAKE_FAILED && cuStreamQuery(gpu->transfers) != 0)
        status = CLBAKE_LOST;
    handle context;
    cuCtxPopCurrent_v2(&context);
    return status;
}

static int probe(clbake_device *device) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
#define FIND(name, ...) &&(name = dlsym(library, #name))
    if (!(library CUDA_FUNCTIONS(FIND))) {
        device->report(device, dlerror());
        return CLBAKE_FAILED;
    }
    const char *ordinal = device->setting(device, "ordinal");
    int number, units, error;
    size_t bytes;
    if ((error = cuInit(0)) || (error = cuDeviceGet(&number, ordinal ? atoi(ordinal) : 0)) ||
        (error = cuDeviceGetAttribute(&units, MULTIPROCESSOR_COUNT, number)) ||
        (error = cuDeviceTotalMem_v2(&bytes, number)))
        return fail(device, "looking for the GPU", error);
    struct gpu *gpu = device->state = calloc(1, sizeof *gpu);
    if (!gpu)
        return CLBAKE_NO_MEMORY;
    gpu->number = number;
    device->compute_units = units;
    device->memory_bytes = bytes;
    return CLBAKE_OK;
}

static void close_gpu(clbake_device *device) {
    struct gpu *gpu = device->state;
    cuCtxDestroy_v2(gpu->context);
}

static int open_gpu(clbake_device *device) {
    struct gpu *gpu = device->state;
    int error = cuCtxCreate_v2(&gpu->context, 0, gpu->number);
    if (error)
        return fail(device, "making a context", error);
    if (!(error = cuStreamCreate(&gpu->kernels, NON_BLOCKING)) &&
        !(error = cuStreamCreate(&gpu->transfers, NON_BLOCKING)) && !(error = cuEventCreate(&gpu->started, 0)))
        error = cuEventCreate(&gpu->ended, 0);
    handle context;
    cuCtxPopCurrent_v2(&context);
    if (error)
        close_gpu(device);
    return error ? fail(device, "making streams", error) : CLBAKE_OK;
}

static int allocate(clbake_device *device, uint64_t bytes, uint64_t *address) {
    enter(device);
    return leave(device, "allocating", cuMemAlloc_v2(address, bytes));
}

static void release(clbake_device *device, uint64_t address) {
    enter(device);
    leave(device, "freeing", cuMemFree_v2(address));
}

static int finish_transfer(clbake_device *device, int error) {
    struct gpu *gpu = device->state;
    return leave(device, "a transfer", error ? error : cuStreamSynchronize(gpu->transfers));
}

static int write_memory(clbake_device *device, uint64_t to, const void *from, size_t bytes) {
    return finish_transfer(device, cuMemcpyHtoDAsync_v2(to, from, bytes, enter(device)->transfers));
}

static int read_memory(clbake_device *device, void *to, uint64_t from, size_t bytes) {
    return finish_transfer(device, cuMemcpyDtoHAsync_v2(to, from, bytes, enter(device)->transfers));
}

static int copy(clbake_device *device, uint64_t to, uint64_t from, uint64_t bytes) {
    return finish_transfer(device, cuMemcpyDtoDAsync_v2(to, from, bytes, enter(device)->transfers));
}

static int load(clbake_device *device, const void *image, size_t bytes, uint64_t *code) {
    struct gpu *gpu = enter(device);
    handle module = NULL;
    int error = cuModuleLoadData(&module, image), major = 0, minor = 0;
    if (error == NO_BINARY_FOR_GPU) {
        char text[100];
        cuDeviceGetAttribute(&major, CAPABILITY_MAJOR, gpu->number);
        cuDeviceGetAttribute(&minor, CAPABILITY_MINOR, gpu->number);
        snprintf(text, sizeof text, "the code is for another GPU\n  help: bake it with `cpu = \"sm_%d%d\"`", major, minor);
        device->report(device, text);
    }
    *code = (uintptr_t)module;
    return leave(device, "loading code", error);
}

static void unload(clbake_device *device, uint64_t code) {
    enter(device);
    leave(device, "unloading code", cuModuleUnload((handle)(uintptr_t)code));
}

static int launch(clbake_device *device, const clbake_launch *launch) {
    const uint64_t *groups = launch->num_groups, *size = launch->local_size;
    if (groups[0] > INT32_MAX || groups[1] > UINT16_MAX || groups[2] > UINT16_MAX || size[2] > 64) {
        device->report(device, "CUDA takes at most 2^31 - 1 by 65535 by 65535 work-groups, each at most 64 deep");
        return CLBAKE_UNSUPPORTED;
    }
    struct gpu *gpu = enter(device);
    handle kernel;
    /* The kernel's one parameter is the block. Its local arguments lie in CUDA's dynamic shared memory. */
    void *parameters[] = {(void *)launch->block};
    int error = cuModuleGetFunction(&kernel, (handle)(uintptr_t)launch->code, launch->name);
    gpu->is_timed = launch->is_timed;
    if (!error && gpu->is_timed)
        error = cuEventRecord(gpu->started, gpu->kernels);
    if (!error)
        error = cuLaunchKernel(kernel, groups[0], groups[1], groups[2], size[0], size[1], size[2],
                               launch->scratch_bytes, gpu->kernels, parameters, NULL);
    if (!error && gpu->is_timed)
        error = cuEventRecord(gpu->ended, gpu->kernels);
    gpu->launched_ns = now_ns();
    return leave(device, "a launch", error);
}

static int wait_for_kernel(clbake_device *device, uint64_t timeout_ns, uint64_t *busy_ns) {
    struct gpu *gpu = enter(device);
    uint64_t deadline = now_ns() + timeout_ns;
    int error;
    while ((error = cuStreamQuery(gpu->kernels)) == NOT_READY && now_ns() < deadline) {
        /* A sleep adds under 1% to a kernel that has run this long. */
        if (now_ns() - gpu->launched_ns > 20000000)
            nanosleep(&(struct timespec){0, 100000}, NULL);
    }
    if (error == NOT_READY) {
        leave(device, "", 0);
        return CLBAKE_RUNNING;
    }
    float milliseconds;
    if (!error && gpu->is_timed && !(error = cuEventElapsedTime(&milliseconds, gpu->started, gpu->ended)))
        *busy_ns = milliseconds * 1e6;
    return leave(device, "a kernel", error);
}

const clbake_driver clbake_driver_cuda = {
    .version = CLBAKE_DRIVER_VERSION,
    .probe = probe,
    .open = open_gpu,
    .close = close_gpu,
    .allocate = allocate,
    .release = release,
    .write = write_memory,
    .read = read_memory,
    .load = load,
    .unload = unload,
    .launch = launch,
    .wait = wait_for_kernel,
    .copy = copy,
};
