/* Filters a block of sensor samples a few work-groups at a time, from a firmware's main loop. */

#include <kernels_programs.h>

#include "../example.h"

#define COUNT 4096
#define OVERLAP 10

static int16_t samples[COUNT + OVERLAP];
static float volts[COUNT];

/* A sawtooth with noise and spikes. */
static int16_t read_sensor(uint32_t time) {
    return time % 97 == 0 ? 4095 : time % 512 * 6 + (time * 2654435761u >> 26);
}

int main(void) {
    check(board_start());
    open_device();
    report_bundle();
    for (uint32_t time = 0; time < COUNT + OVERLAP; time++) samples[time] = read_sensor(time);

    cl_kernel filter = load_kernel(KERNELS_FILTER, sizeof KERNELS_FILTER, "filter");
    cl_mem input = wrap(samples, sizeof samples), output = wrap(volts, sizeof volts);
    float volts_per_step = 3.3f / 4096;
    check(clSetKernelArg(filter, 0, sizeof input, &input));
    check(clSetKernelArg(filter, 1, sizeof output, &output));
    check(clSetKernelArg(filter, 2, sizeof volts_per_step, &volts_per_step));
    size_t global = COUNT, local = 64;
    check(clEnqueueNDRangeKernel(queue, filter, 1, NULL, &global, &local, 0, NULL, NULL));

    /* The firmware's other duties would go in this loop. */
    uint32_t turns = 1;
    while (clbake_poll(4)) turns++;
    check(clFinish(queue));

    report("turns", turns);
    report("result", checksum(volts, sizeof volts));
    return 0;
}
