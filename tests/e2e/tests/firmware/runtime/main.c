/* The runtime on a bare board. It ends with status 0 if every expectation holds. */

#include <kernels_programs.h>

#include "example.h"

#define HEAP_BYTES (48 << 10)
#define COUNT 64

#define EXPECT(condition) \
    if (!(condition)) report("failed: " #condition ", at line", __LINE__), board_exit(1)
#define DEVICE_INFO(name, value) check(clGetDeviceInfo(device, name, sizeof value, &value, NULL))
#define TRY(call) \
    if ((error = (call)) != CL_SUCCESS) goto done

static int cores;
static cl_int data[COUNT];

static int starts_with(const char *text, const char *start) {
    while (*start && *text == *start) text++, start++;
    return !*start;
}

static cl_kernel kernel_on_data(const char *name) {
    static cl_mem buffer;
    if (!buffer) buffer = wrap(data, sizeof data);
    for (int at = 0; at < COUNT; at++) data[at] = 0;
    cl_kernel kernel = load_kernel(KERNELS_CASES, sizeof KERNELS_CASES, name);
    check(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    return kernel;
}

static cl_int launch(cl_kernel kernel, size_t global, size_t local, cl_event *event) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, event);
}

static cl_int status_of(cl_event event) {
    cl_int status;
    check(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void start_up(void) {
    EXPECT(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_OUT_OF_HOST_MEMORY);
    EXPECT(clbake_init(NULL) == CL_INVALID_VALUE);
    board.heap_bytes = 8;
    EXPECT(clbake_init(&board) == CL_INVALID_VALUE);
    board.heap_bytes = HEAP_BYTES;
    check(cores = board_start());
    EXPECT(clbake_init(&board) == CL_INVALID_OPERATION);
    open_device();
    for (cl_uint joined = 0; joined < (cl_uint)cores;) DEVICE_INFO(CL_DEVICE_MAX_COMPUTE_UNITS, joined);
    cl_ulong largest;
    DEVICE_INFO(CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest);
    check(clReleaseMemObject(clCreateBuffer(context, 0, largest, NULL, NULL)));
}

static void limits_are_true(void) {
    char profile[32];
    cl_ulong global, local;
    cl_uint bits;
    DEVICE_INFO(CL_DEVICE_PROFILE, profile);
    DEVICE_INFO(CL_DEVICE_ADDRESS_BITS, bits);
    DEVICE_INFO(CL_DEVICE_GLOBAL_MEM_SIZE, global);
    DEVICE_INFO(CL_DEVICE_LOCAL_MEM_SIZE, local);
    EXPECT(starts_with(profile, "EMBEDDED_PROFILE") && bits == 32 && global == HEAP_BYTES);
    unsigned char hash[32];
    EXPECT(clbake_get_hash(1, hash) == CL_INVALID_VALUE);

    cl_kernel reverse = kernel_on_data("reverse");
    check(clSetKernelArg(reverse, 1, local + 1, NULL));
    EXPECT(launch(reverse, COUNT, 8, NULL) == CL_OUT_OF_RESOURCES);
    check(clSetKernelArg(reverse, 1, local, NULL));
    data[0] = 5;
    check(launch(reverse, COUNT, 8, NULL));
    check(clFinish(queue));
    EXPECT(data[7] == 5);
}

/* With one core nothing runs behind the application's back, and a poll keeps to its bound. */
static void polls_are_bounded(void) {
    cl_event event;
    check(launch(kernel_on_data("increment"), COUNT, 4, &event));
    check(clFlush(queue));
    for (int done = 0; done < COUNT; done += 8) {
        EXPECT(data[done] == 0 && (done == 0 || data[done - 1] == 1) && status_of(event) > CL_COMPLETE);
        EXPECT(clbake_poll(2) == (done + 8 < COUNT));
    }
    EXPECT(status_of(event) == CL_COMPLETE);
}

static void every_core_works_in_its_own_scratch(void) {
    cl_kernel meet = kernel_on_data("meet");
    check(clSetKernelArg(meet, 1, 256, NULL));
    check(launch(meet, cores, 1, NULL));
    check(clFinish(queue));
    uint32_t regions = 0;
    for (int core = 0; core < cores; core++) {
        uint32_t region = (data[1 + core] - (uintptr_t)board.scratch) / board.scratch_bytes;
        EXPECT(region < (uint32_t)cores);
        regions |= 1 << region;
    }
    EXPECT(regions == (1u << cores) - 1);
}

static void workers_need_no_further_call(void) {
    cl_kernel increment = kernel_on_data("increment");
    for (int round = 0; round < 100; round++) {
        check(launch(increment, COUNT, 0, NULL));
        if (round % 3 == 0) check(clFinish(queue));
    }
    check(clFlush(queue));
    for (int at = 0; at < COUNT; at++) {
        while (((volatile cl_int *)data)[at] != 100) {}
    }
    check(clFinish(queue));
}

static void transfers_and_profiling(void) {
    cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    static char memory[20000];
    cl_mem buffer = wrap(memory, sizeof memory);
    cl_short zero = 0, pattern = 0x1234, ends[4];
    cl_event event;
    check(clEnqueueFillBuffer(timed, buffer, &zero, 2, 0, 20000, 0, NULL, NULL));
    check(clEnqueueFillBuffer(timed, buffer, &pattern, 2, 2, 19996, 0, NULL, &event));
    check(clEnqueueCopyBuffer(timed, buffer, buffer, 19996, 4, 4, 0, NULL, NULL));
    check(clEnqueueReadBuffer(timed, buffer, CL_TRUE, 0, sizeof ends, ends, 0, NULL, NULL));
    EXPECT(ends[0] == 0 && ends[1] == pattern && ends[2] == pattern && ends[3] == 0);
    cl_ulong start, end;
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    check(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    EXPECT(0 < start && start < end);
    check(clReleaseMemObject(buffer));
}

static void kernels_round_to_nearest(void) {
    cl_kernel add = kernel_on_data("add");
    data[0] = 0x3f800000, data[1] = 0x33c00000; /* 1, and three quarters of its last place. */
#ifdef __arm__
    const uint32_t toward_zero = 3 << 22;
    __builtin_arm_set_fpscr(toward_zero);
#endif
    check(launch(add, 1, 1, NULL));
    check(clFinish(queue));
    EXPECT(data[0] == 0x3f800001);
#ifdef __arm__
    EXPECT(__builtin_arm_get_fpscr() == toward_zero);
#endif
}

static void printf_and_images(void) {
    cl_kernel greet = load_kernel(KERNELS_CASES, sizeof KERNELS_CASES, "greet");
    check(clSetKernelArg(greet, 0, sizeof(float), &(float){2.5f}));
    check(launch(greet, 1, 1, NULL));

    static float pixels[] = {1, 2, 3, 6};
    static const cl_image_format format = {CL_R, CL_FLOAT};
    static const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, 2, 2};
    cl_mem image = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, NULL);
    cl_mem out = wrap(data, sizeof data);
    cl_kernel sample = load_kernel(KERNELS_CASES, sizeof KERNELS_CASES, "sample");
    check(clSetKernelArg(sample, 0, sizeof image, &image));
    check(clSetKernelArg(sample, 1, sizeof out, &out));
    check(launch(sample, 1, 1, NULL));
    check(clFinish(queue));
    EXPECT(data[0] == 0x40400000); /* 3. */
}

#pragma clang diagnostic ignored "-Wc23-extensions"
static const char *tiny_source = (const char[]){
#embed "tiny.cl"
    , 0};

static void a_miss_says_why(void) {
    cl_program program = clCreateProgramWithSource(context, 1, &tiny_source, NULL, NULL);
    EXPECT(clBuildProgram(program, 0, NULL, "-nonsense", NULL, NULL) == CL_INVALID_BUILD_OPTIONS);
    EXPECT(clBuildProgram(program, 0, NULL, "-DVALUE=8", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    char log[256];
    check(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    EXPECT(starts_with(log, "clbake: this source was baked, but with other options"));
    check(clReleaseProgram(program));
}

/* Makes one of each object and uses them. Either the result is right, or a call says why not. */
static cl_int whole_job(size_t local_bytes) {
    cl_int error, values[COUNT];
    cl_command_queue own = NULL;
    cl_program from_source = NULL, program = NULL;
    cl_kernel kernel = NULL;
    cl_mem buffer = NULL;
    for (int at = 0; at < COUNT; at++) values[at] = at;
    const unsigned char *token = KERNELS_CASES;
    size_t length = sizeof KERNELS_CASES, global = COUNT, local = 8;
    TRY((own = clCreateCommandQueue(context, device, 0, &error), error));
    TRY((from_source = clCreateProgramWithSource(context, 1, &tiny_source, NULL, &error), error));
    TRY(clBuildProgram(from_source, 0, NULL, "-D VALUE=7", NULL, NULL));
    TRY((program = clCreateProgramWithBinary(context, 1, &device, &length, &token, NULL, &error), error));
    TRY(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    TRY((kernel = clCreateKernel(program, "reverse", &error), error));
    TRY((buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &error), error));
    TRY(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    TRY(clSetKernelArg(kernel, 1, local_bytes, NULL));
    TRY(clEnqueueNDRangeKernel(own, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    TRY(clEnqueueReadBuffer(own, buffer, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int at = 0; at < COUNT; at++) EXPECT(values[at] == (at ^ 7));
done:
    if (own) check(clFinish(own));
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseProgram(from_source);
    clReleaseCommandQueue(own);
    return error;
}

/* Returns a bit for each error that came up, from no room at all to plenty. */
static uint32_t starve(void) {
    uint32_t errors = 0;
    for (size_t room = 1; room < 6000; room += 96) {
        cl_mem gap = clCreateBuffer(context, 0, room, NULL, NULL), hogs[64];
        EXPECT(gap);
        int count = 0;
        for (size_t bytes = HEAP_BYTES / 2; bytes > 0 && count < 64;) {
            if ((hogs[count] = clCreateBuffer(context, 0, bytes, NULL, NULL))) count++;
            else bytes /= 4;
        }
        check(clReleaseMemObject(gap));
        errors |= 1 << -whole_job(2048);
        while (count--) check(clReleaseMemObject(hogs[count]));
    }
    return errors;
}

static void a_full_heap_gives_error_codes(void) {
    uint32_t errors = starve();
    uint32_t expected = 1 << CL_SUCCESS | 1 << -CL_OUT_OF_HOST_MEMORY;
    /* Scratch is on the heap unless the board has a region for it. */
    if (!board.scratch) expected |= 1 << -CL_OUT_OF_RESOURCES;
    EXPECT((errors & ~(1 << -CL_MEM_OBJECT_ALLOCATION_FAILURE)) == expected);
    check(whole_job(2048));
}

static void a_flood_of_commands_leaves_room(void) {
    cl_kernel increment = kernel_on_data("increment");
    cl_event gate = clCreateUserEvent(context, NULL);
    check(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    cl_int error, count = 0;
    while ((error = launch(increment, 1, 1, NULL)) == CL_SUCCESS) count++;
    EXPECT(error == CL_OUT_OF_HOST_MEMORY && count > 10);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    check(clFinish(queue));
    EXPECT(data[0] == count);
    check(whole_job(2048));
}

int main(void) {
    start_up();
    a_full_heap_gives_error_codes();
    transfers_and_profiling();
    limits_are_true();
    if (cores == 1) polls_are_bounded();
    if (cores > 1) every_core_works_in_its_own_scratch(), workers_need_no_further_call();
    kernels_round_to_nearest();
    printf_and_images();
    a_miss_says_why();
    a_flood_of_commands_leaves_room();
    print("all passed\n");
    return 0;
}
