/* One small kernel, from start to release, and how much heap and stack that touched. With BASELINE,
 * the same firmware without OpenCL. With FROM_SOURCE, the program comes from its text. */

#include <kernels_programs.h>

#include "example.h"

#define COUNT 64
#define PAINT 0xa5
#define PAINTED_BYTES 16384

extern char heap_start[], stack_top[];
static float x[COUNT], y[COUNT];

#ifdef BASELINE
/* The board names this, which would bring the bundle in. */
int clbake_init(const clbake_board *board) { return 0; }
#else
static cl_kernel load(void) {
#ifdef FROM_SOURCE
    static const char text[] = {
#embed "saxpy.cl"
        , 0};
    cl_int error;
    cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){text}, NULL, &error);
    check(error);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "saxpy", &error);
    check(error);
    check(clReleaseProgram(program));
    return kernel;
#else
    return load_kernel(KERNELS_SAXPY, sizeof KERNELS_SAXPY, "saxpy");
#endif
}

static void run(void) {
    check(board_start());
    open_device();
    cl_kernel kernel = load();
    cl_mem xs = wrap(x, sizeof x), ys = wrap(y, sizeof y);
    float a = 2;
    size_t global = COUNT;
    check(clSetKernelArg(kernel, 0, sizeof a, &a));
    check(clSetKernelArg(kernel, 1, sizeof xs, &xs));
    check(clSetKernelArg(kernel, 2, sizeof ys, &ys));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, ys, CL_TRUE, 0, sizeof x, x, 0, NULL, NULL));
    check(clFinish(queue));
    check(clReleaseMemObject(xs));
    check(clReleaseMemObject(ys));
    check(clReleaseKernel(kernel));
    check(clReleaseCommandQueue(queue));
    check(clReleaseContext(context));
}
#endif

int main(void) {
    volatile char *heap = heap_start, *stack = stack_top - PAINTED_BYTES;
    for (int at = 0; at < PAINTED_BYTES; at++) heap[at] = PAINT;
    for (int at = 0; at < PAINTED_BYTES - 256; at++) stack[at] = PAINT;
    for (int at = 0; at < COUNT; at++) x[at] = y[at] = at;
#ifndef BASELINE
    run();
#endif
    uint32_t heap_bytes = PAINTED_BYTES, stack_bytes = PAINTED_BYTES;
    while (heap_bytes > 0 && heap[heap_bytes - 1] == PAINT) heap_bytes--;
    while (stack[PAINTED_BYTES - stack_bytes] == PAINT) stack_bytes--;
    report("heap", heap_bytes);
    report("stack", stack_bytes);
    report("last", x[COUNT - 1] + y[COUNT - 1]);
    return 0;
}
