/* Takes a signal's spectrum on every core. The board's other cores have called clbake_work. */

#include <kernels_programs.h>

#include "../example.h"

#define LENGTH 256
#define FREQUENCIES (LENGTH / 2)
#define GROUP_ITEMS 32

static float signal[LENGTH], magnitudes[FREQUENCIES];

/* A square wave, from the bits of +1 and -1, as this core may have no floating point. */
static float sample(uint32_t time) {
    return (union { uint32_t bits; float value; }){0x3f800000 | time / 8 % 2 << 31}.value;
}

int main(void) {
    int cores = board_start();
    check(cores);
    open_device();
    report_bundle();
    cl_uint joined = 0;
    while (joined < (cl_uint)cores) {
        check(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof joined, &joined, NULL));
    }
    for (uint32_t time = 0; time < LENGTH; time++) signal[time] = sample(time);

    cl_kernel spectrum = load_kernel(KERNELS_SPECTRUM, sizeof KERNELS_SPECTRUM, "spectrum");
    cl_mem input = wrap(signal, sizeof signal), output = wrap(magnitudes, sizeof magnitudes);
    cl_uint length = LENGTH;
    check(clSetKernelArg(spectrum, 0, sizeof input, &input));
    check(clSetKernelArg(spectrum, 1, sizeof length, &length));
    check(clSetKernelArg(spectrum, 2, sizeof output, &output));
    check(clSetKernelArg(spectrum, 3, GROUP_ITEMS * sizeof(cl_float2), NULL));
    size_t global = FREQUENCIES * GROUP_ITEMS, local = GROUP_ITEMS;
    check(clEnqueueNDRangeKernel(queue, spectrum, 1, NULL, &global, &local, 0, NULL, NULL));
    check(clFinish(queue));

    report("cores", joined);
    report("result", checksum(magnitudes, sizeof magnitudes));
    return 0;
}
