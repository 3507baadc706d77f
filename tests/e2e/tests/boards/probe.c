/* Folds the device's answers into its build options, as tuned libraries do, and prints some of them. */

#include <CL/cl.h>
#include <stdio.h>

static cl_device_id device;

static unsigned long long answer(cl_device_info query) {
    cl_ulong value = 0;
    clGetDeviceInfo(device, query, sizeof value, &value, NULL);
    return value;
}

int main(void) {
    const char *source = "kernel void k(global int *out) { *out = WIDTH * 1000 + sizeof(size_t); }";
    char name[64], options[256];
    cl_platform_id platform;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL);
    printf("%s denormals=%d\n", name, (answer(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0);
    snprintf(options, sizeof options, "-DNAME=%s -DWIDTH=%llu -DCACHE=%llu -DLOCAL=%llu", name,
             answer(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), answer(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE),
             answer(CL_DEVICE_LOCAL_MEM_SIZE));

    cl_int status, result = 0;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    if (!context) {
        printf("context=%d\n", status);
        return 1;
    }
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, options, NULL, NULL) != CL_SUCCESS)
        return 1;
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_mem out = clCreateBuffer(context, 0, sizeof result, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clEnqueueTask(queue, kernel, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
    printf("result=%d\n", result);
    return 0;
}
