/* Loads the driver, leaves it with a kernel running, unloads it, and does so again. */

#include <dlfcn.h>

static void *library;
#define LOADED(name) ((__typeof__(name) *)dlsym(library, #name))

#include <CL/cl.h>
#define clBuildProgram LOADED(clBuildProgram)
#define clCreateBuffer LOADED(clCreateBuffer)
#define clCreateCommandQueue LOADED(clCreateCommandQueue)
#define clCreateContext LOADED(clCreateContext)
#define clCreateKernel LOADED(clCreateKernel)
#define clCreateProgramWithIL LOADED(clCreateProgramWithIL)
#define clCreateProgramWithSource LOADED(clCreateProgramWithSource)
#define clEnqueueNDRangeKernel LOADED(clEnqueueNDRangeKernel)
#define clFlush LOADED(clFlush)
#define clGetDeviceIDs LOADED(clGetDeviceIDs)
#define clGetEventInfo LOADED(clGetEventInfo)
#define clGetPlatformIDs LOADED(clGetPlatformIDs)
#define clReleaseProgram LOADED(clReleaseProgram)
#define clSetKernelArg LOADED(clSetKernelArg)
#include "check.h"

static void nothing(void) {}

BARE_CASE(the_driver_may_be_unloaded_in_mid_launch) {
    static volatile int arrived[20];
    for (size_t round = 0; round < COUNT(arrived); round++) {
        CHECK(library = dlopen("out/libkernels.so", RTLD_NOW));
        open_device();
        cl_kernel kernel = new_kernel("meet");
        ARG(kernel, 0, wrap(&arrived[round], sizeof(int)));
        ARG(kernel, 1, 2);
        OK(launch(queue, kernel, 1));
        OK(clFlush(queue));
        EVENTUALLY(arrived[round] == 1);
        OK(dlclose(library));
        /* Its handlers for fork must not have gone with it. */
        CHECK(passes_in_child(nothing, 0));
        arrived[round] = 2;
    }
}
