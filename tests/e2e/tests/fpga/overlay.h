/* What the overlay's test programs share. */

#include "../runtime/check.h"
#include <fcntl.h>
#include <sys/mman.h>

static inline cl_mem buffer_of(const void *contents, size_t bytes) {
    return MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void *)contents, &error));
}

static inline cl_int fetch(cl_mem buffer, void *to, size_t bytes) {
    return clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, to, NO_EVENTS);
}

/* A local size of 0 leaves it to the runtime. */
static inline cl_event start(cl_kernel kernel, size_t items, size_t local) {
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, local ? &local : NULL, 0, NULL, &event));
    OK(clFlush(queue));
    return event;
}

static inline cl_int outcome_of(cl_event event) {
    clWaitForEvents(1, &event);
    cl_int status = status_of(event);
    OK(clReleaseEvent(event));
    return status;
}

static inline cl_int run(cl_kernel kernel, size_t items, size_t local) {
    return outcome_of(start(kernel, items, local));
}

static inline void add(cl_mem buffer, size_t items, cl_uint amount) {
    cl_kernel kernel = new_kernel("add");
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, amount);
    OK(run(kernel, items, 0));
    OK(clReleaseKernel(kernel));
}

/* Its words hold the bytes that a serial frame must escape. */
static inline void check_device_works(void) {
    cl_uint words[] = {0xc0dbc0db, 0xdcddc000, 7};
    cl_mem buffer = buffer_of(words, sizeof words);
    add(buffer, 3, 0xdb);
    OK(fetch(buffer, words, sizeof words));
    CHECK(words[0] == 0xc0dbc1b6 && words[1] == 0xdcddc0db && words[2] == 0xe2);
    OK(clReleaseMemObject(buffer));
}

static inline void close_device(void) {
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}

static inline void check_device_is_unavailable(void) {
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL));
    REFUSED(CL_DEVICE_NOT_AVAILABLE, clCreateContext(NULL, 1, &device, NULL, NULL, &error));
}

/* Text that lasts. */
#define FORMAT(...) ({ char *text; CHECK(asprintf(&text, __VA_ARGS__) >= 0); text; })

/* The only kind of access that the simulator takes. */
static __attribute__((noipa, unused)) uint32_t peek(volatile void *window, size_t offset) {
    return *(volatile uint32_t *)(window + offset);
}

static __attribute__((noipa, unused)) void put(volatile void *window, size_t offset, uint32_t value) {
    *(volatile uint32_t *)(window + offset) = value;
}
