/* Runs the kernel that $KERNEL names, first wrongly and then rightly. */
#include "check.h"

static cl_int run(int n) {
    static int wide[65], narrow[34];
    cl_kernel kernel = new_kernel(getenv("KERNEL"));
    cl_event done;
    ARG(kernel, 0, wrap(wide, 64 * sizeof(int)));
    ARG(kernel, 1, wrap(narrow + 1, 32 * sizeof(int)));
    OK(clSetKernelArg(kernel, 2, 16 * sizeof(int), NULL));
    ARG(kernel, 3, n);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(64), SIZES(16), 0, NULL, &done));
    clWaitForEvents(1, &done);
    EQUAL(0, wide[64] | narrow[0] | narrow[33]);
    return status_of(done);
}

CASE(fails_and_recovers) {
    EQUAL(CL_OUT_OF_RESOURCES, run(1));
    EQUAL(CL_COMPLETE, run(0));
}
