/* Runs the block of block.toml as a built-in kernel.
 *
 *     clbake build --device block.toml -o out
 *     cc main.c out/libkernels.a -o scale
 *     clbake sim --device block.toml -- ./scale */

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 500 };

static cl_int error;

static void check(cl_int status, const char *doing) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s gave the error %d\n", doing, status);
        exit(1);
    }
}

int main(void) {
    cl_device_id device;
    check(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CUSTOM, 1, &device, NULL), "looking for the block");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error, "opening it");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &error);
    cl_program program = clCreateProgramWithBuiltInKernels(context, 1, &device, "scale", &error);
    check(error, "asking for its kernel");
    cl_kernel kernel = clCreateKernel(program, "scale", &error);

    cl_int values[COUNT], factor = 3;
    cl_short bias = -7;
    size_t count = COUNT;
    for (int i = 0; i < COUNT; i++)
        values[i] = i * i;
    cl_mem input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &error);
    cl_mem output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof values, NULL, &error);
    clSetKernelArg(kernel, 0, sizeof input, &input);
    clSetKernelArg(kernel, 1, sizeof output, &output);
    clSetKernelArg(kernel, 2, sizeof factor, &factor);
    clSetKernelArg(kernel, 3, sizeof bias, &bias);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "the launch");
    check(clEnqueueReadBuffer(queue, output, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL), "the read");

    int right = 0;
    for (int i = 0; i < COUNT; i++)
        right += values[i] == i * i * factor + bias;
    printf("%d of %d results are right\n", right, COUNT);
    return right != COUNT;
}
