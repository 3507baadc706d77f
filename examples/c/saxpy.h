/* What the two C examples share: all but how the program is created. */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20 };

static void check(cl_int status, const char *call) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", call, status);
        exit(1);
    }
}

/* The contents of a file of at most 64 KiB. */
static const char *read_file(const char *path, size_t *size) {
    static char contents[1 << 16];
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    *size = fread(contents, 1, sizeof contents, file);
    fclose(file);
    return contents;
}

static cl_context open_device(cl_device_id *device) {
    cl_platform_id platform;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, device, NULL, NULL, &status);
    check(status, "clCreateContext");
    return context;
}

static void build(cl_program program, cl_device_id device) {
    static char log[1 << 16];
    if (clBuildProgram(program, 1, &device, "", NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
        exit(1);
    }
}

/* Computes y = 2x + y, and gives the number of wrong elements. */
static int run_saxpy(cl_context context, cl_device_id device, cl_program program) {
    static float x[COUNT], y[COUNT];
    const float a = 2;
    const size_t count = COUNT;
    for (int i = 0; i < COUNT; i++) {
        x[i] = (float)i;
        y[i] = 1;
    }

    cl_int status;
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    check(status, "clCreateCommandQueueWithProperties");
    cl_mem x_buffer = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof x, x, &status);
    check(status, "clCreateBuffer");
    cl_mem y_buffer = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof y, y, &status);
    check(status, "clCreateBuffer");
    cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
    check(status, "clCreateKernel");
    check(clSetKernelArg(kernel, 0, sizeof a, &a), "clSetKernelArg");
    check(clSetKernelArg(kernel, 1, sizeof x_buffer, &x_buffer), "clSetKernelArg");
    check(clSetKernelArg(kernel, 2, sizeof y_buffer, &y_buffer), "clSetKernelArg");
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "clEnqueueNDRangeKernel");
    check(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, sizeof y, y, 0, NULL, NULL), "clEnqueueReadBuffer");

    int wrong = 0;
    for (int i = 0; i < COUNT; i++)
        wrong += y[i] != a * x[i] + 1;
    char name[256];
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "clGetDeviceInfo");
    printf("saxpy on %s: %d of %d right\n", name, COUNT - wrong, COUNT);

    clReleaseKernel(kernel);
    clReleaseMemObject(x_buffer);
    clReleaseMemObject(y_buffer);
    clReleaseCommandQueue(queue);
    clReleaseProgram(program);
    clReleaseContext(context);
    return wrong;
}
