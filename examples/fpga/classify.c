/* A pipeline that is split between the CPU and the FPGA. They share one context, so buffers move
 * by themselves, and events order the stages. */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <kernels_programs.h>
#include <stdio.h>
#include <stdlib.h>

enum { CPU, FPGA };
enum { SAMPLES = 64, FEATURES = 64, CLASSES = 8 };

static cl_int status;
static cl_context context;
static cl_program program;

static void check(const char *call) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", call, status);
        exit(1);
    }
}

#define OK(call) (status = (call), check(#call))

static cl_mem buffer(size_t bytes, void *contents) {
    cl_mem made = clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, bytes, contents, &status);
    check("clCreateBuffer");
    return made;
}

/* Its arguments are `count` buffers, and then `number` unless that is 0. */
static cl_kernel kernel(const char *name, cl_uint count, const cl_mem *buffers, cl_int number) {
    cl_kernel made = clCreateKernel(program, name, &status);
    check("clCreateKernel");
    for (cl_uint i = 0; i < count; i++)
        OK(clSetKernelArg(made, i, sizeof(cl_mem), &buffers[i]));
    if (number)
        OK(clSetKernelArg(made, count, sizeof number, &number));
    return made;
}

int main(void) {
    cl_device_id devices[2];
    cl_command_queue queues[2];
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 1, &devices[CPU], NULL));
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ACCELERATOR, 1, &devices[FPGA], NULL));
    context = clCreateContext(NULL, 2, devices, NULL, NULL, &status);
    check("clCreateContext");
    for (int i = 0; i < 2; i++) {
        cl_queue_properties timed[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
        queues[i] = clCreateCommandQueueWithProperties(context, devices[i], timed, &status);
        check("clCreateCommandQueueWithProperties");
    }
    const unsigned char *tokens[] = {KERNELS_CLASSIFY, KERNELS_CLASSIFY};
    size_t sizes[] = {sizeof KERNELS_CLASSIFY, sizeof KERNELS_CLASSIFY};
    program = clCreateProgramWithBinary(context, 2, devices, sizes, tokens, NULL, &status);
    check("clCreateProgramWithBinary");
    OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));

    /* Each sample is one class's pattern, with noise. */
    static cl_char patterns[CLASSES][FEATURES];
    static cl_float measured[SAMPLES][FEATURES];
    for (int class = 0; class < CLASSES; class++)
        for (int i = 0; i < FEATURES; i++)
            patterns[class][i] = __builtin_parity(i & class) ? -100 : 100;
    for (int sample = 0; sample < SAMPLES; sample++)
        for (int i = 0; i < FEATURES; i++)
            measured[sample][i] = patterns[sample % CLASSES][i] / 100.0f + (rand() % 100 - 50) / 60.0f;

    cl_int found[SAMPLES];
    cl_mem features = buffer(sizeof measured, measured), weights = buffer(sizeof patterns, patterns);
    cl_mem bytes = buffer(SAMPLES * FEATURES, NULL), scores = buffer(SAMPLES * CLASSES * sizeof(cl_int), NULL);
    cl_mem labels = buffer(sizeof found, NULL);
    cl_kernel quantise = kernel("quantise", 2, (cl_mem[]){features, bytes}, 0);
    cl_kernel score = kernel("score", 3, (cl_mem[]){bytes, weights, scores}, FEATURES / 4);
    cl_kernel choose = kernel("choose", 2, (cl_mem[]){scores, labels}, CLASSES);

    cl_event quantised, scored;
    size_t vectors = SAMPLES * FEATURES / 4, pairs[] = {CLASSES, SAMPLES}, samples = SAMPLES;
    OK(clEnqueueNDRangeKernel(queues[CPU], quantise, 1, NULL, &vectors, NULL, 0, NULL, &quantised));
    OK(clEnqueueNDRangeKernel(queues[FPGA], score, 2, NULL, pairs, NULL, 1, &quantised, &scored));
    OK(clEnqueueNDRangeKernel(queues[CPU], choose, 1, NULL, &samples, NULL, 1, &scored, NULL));
    OK(clFlush(queues[FPGA]));
    OK(clEnqueueReadBuffer(queues[CPU], labels, CL_TRUE, 0, sizeof found, found, 0, NULL, NULL));

    cl_ulong start, end;
    OK(clGetEventProfilingInfo(scored, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(scored, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    int right = 0;
    for (int sample = 0; sample < SAMPLES; sample++)
        right += found[sample] == sample % CLASSES;
    printf("%d of %d samples are classed right; the FPGA took %.0f us\n", right, SAMPLES, (end - start) / 1e3);
    return right != SAMPLES;
}
