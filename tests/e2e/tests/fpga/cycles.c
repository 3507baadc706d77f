/* Prints a launch's cycles, by its event: for an empty kernel, for saxpy an element, and for arithmetic. */

#include "overlay.h"

static double cycles(cl_kernel kernel, size_t items, size_t local) {
    cl_event event = start(kernel, items, local);
    OK(clFinish(queue));
    cl_ulong begin = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
    cl_ulong end = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
    OK(outcome_of(event));
    return (end - begin) * INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_CLOCK_FREQUENCY) / 1e3;
}

CASE(measure) {
    enum { N = 16384 };
    static float x[N], y[N];
    for (int i = 0; i < N; i++)
        x[i] = (i + 1.0f) / (N + 2), y[i] = i;
    queue = new_queue(CL_QUEUE_PROFILING_ENABLE);
    printf("empty %.0f\n", cycles(new_kernel("empty"), 1, 0));

    cl_kernel saxpy = new_kernel("saxpy"), iterate = new_kernel("iterate");
    cl_mem xs = buffer_of(x, sizeof x), ys = buffer_of(y, sizeof y);
    ARG(saxpy, 0, 2.0f);
    ARG(saxpy, 1, xs);
    ARG(saxpy, 2, ys);
    printf("saxpy %.2f\n", cycles(saxpy, N, 0) / N);
    OK(fetch(ys, y, sizeof y));
    for (int i = 0; i < N; i++)
        CHECK(y[i] == 2 * x[i] + i);

    ARG(iterate, 0, xs);
    ARG(iterate, 1, 100u);
    printf("iterate %.0f\n", cycles(iterate, 256, 0));
}
