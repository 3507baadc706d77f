/* What the runtime allocates, and what it does when it cannot. Linked with --wrap for each function. */

#include "check.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>

static atomic_long calls, failing_call = -1;

#define WRAP(type, name, failure, parameters, arguments) \
    type __real_##name parameters; \
    type __wrap_##name parameters { return calls++ == failing_call ? failure : __real_##name arguments; }

WRAP(void *, malloc, NULL, (size_t bytes), (bytes))
WRAP(void *, calloc, NULL, (size_t count, size_t bytes), (count, bytes))
WRAP(int, posix_memalign, ENOMEM, (void **block, size_t align, size_t bytes), (block, align, bytes))
WRAP(void *, mmap, MAP_FAILED, (void *at, size_t bytes, int protection, int flags, int file, off_t offset),
     (at, bytes, protection, flags, file, offset))
WRAP(int, pthread_create, EAGAIN, (pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *), void *data),
     (id, attributes, run, data))

CASE(a_warm_launch_allocates_nothing) {
    static int data[1 << 16];
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = 0}));
    cl_kernel kernel = new_kernel("add");
    cl_mem buffer = wrap(data, sizeof data);
    for (int round = 0; round < 100; round++) {
        cl_event events[2];
        if (round == 10)
            calls = 0;
        ARG(kernel, 0, buffer);
        ARG(kernel, 1, 1);
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(COUNT(data)), NULL, 0, NULL, &events[0]));
        OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, &data[1], 1, events, &events[1]));
        OK(clWaitForEvents(2, events));
        OK(clReleaseEvent(events[0]));
        OK(clReleaseEvent(events[1]));
    }
    EQUAL(100, data[0]);
    EQUAL(0, calls);
}

static int is_shortage(cl_int status) {
    return status == CL_OUT_OF_HOST_MEMORY || status == CL_OUT_OF_RESOURCES ||
           status == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

/* Only one call fails, so a second try must work. */
#define RETRIED(call) OK(is_shortage(error = (call)) ? (call) : error)
#define MADE_AT_LAST(call) MADE((call) ?: (CHECK(is_shortage(error)), (call)))

static void whole_program(void) {
    static int data[1 << 20];
    const char *source = kernel_source();
    cl_event event;
    RETRIED(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = MADE_AT_LAST(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    queue = MADE_AT_LAST(clCreateCommandQueue(context, device, 0, &error));
    cl_program program = MADE_AT_LAST(clCreateProgramWithSource(context, 1, &source, NULL, &error));
    RETRIED(clBuildProgram(program, 0, NULL, "-I folder", NULL, NULL));
    cl_kernel kernel = MADE_AT_LAST(clCreateKernel(program, "add", &error));
    cl_mem buffer = MADE_AT_LAST(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, &error));
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, 3);
    do {
        RETRIED(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(COUNT(data)), NULL, 0, NULL, &event));
    } while (clWaitForEvents(1, &event) && is_shortage(status_of(event)));
    RETRIED(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, NO_EVENTS));
    EQUAL(3, data[0]);
    EQUAL(3, data[COUNT(data) - 1]);
}

BARE_CASE(any_one_allocation_may_fail) {
    enum { MORE_THAN_IT_MAKES = 100 };
    for (long call = 0; call < MORE_THAN_IT_MAKES; call++) {
        calls = 0;
        failing_call = call;
        CHECK(passes_in_child(whole_program, 0));
    }
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = 1}));
    whole_program();
    CHECK(calls > 20 && calls < MORE_THAN_IT_MAKES);
}

CASE(a_launch_that_has_no_event_and_no_stack_fails_the_next_wait) {
    clbake_config config = CLBAKE_CONFIG_INIT;
    config.workers = 0;
    OK(clbake_configure(&config));
    int data = 0;
    cl_kernel kernel = new_kernel("add");
    ARG(kernel, 0, wrap(&data, sizeof data));
    ARG(kernel, 1, 1);
    OK(launch(queue, kernel, 1));
    failing_call = calls;
    EQUAL(CL_OUT_OF_RESOURCES, clFinish(queue));
    OK(launch(queue, kernel, 1));
    OK(clFinish(queue));
    EQUAL(1, data);
}

/* More than a worker's whole stack, from which glibc takes it. */
_Thread_local char bulky[2 << 20];

BARE_CASE(workers_start_beside_much_thread_local_data) {
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = 1}));
}

CASE(a_read_fails_after_a_launch_whose_failure_nobody_saw) {
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = 0}));
    int data = 0, copy;
    cl_mem buffer = wrap(&data, sizeof data);
    cl_kernel kernel = new_kernel("add");
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, 1);
    for (int looks = 0; looks < 2; looks++) {
        cl_event event;
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, 0, NULL, &event));
        failing_call = calls;
        OK(clFinish(queue));
        if (looks)
            EQUAL(CL_OUT_OF_RESOURCES, status_of(event));
        EQUAL(looks ? CL_SUCCESS : CL_OUT_OF_RESOURCES, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &copy, NO_EVENTS));
    }
}
