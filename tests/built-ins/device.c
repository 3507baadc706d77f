#include "device.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_int status;

static void require_success(const char *call) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", call, status);
        exit(1);
    }
}
#define CALL(call) (status = call, require_success(#call))
#define CREATE(target, function, ...) (target = function(__VA_ARGS__, &status), require_success(#function))

void build_program(const char *source, const char *options) {
    cl_platform_id platform;
    cl_device_id device;
    CALL(clGetPlatformIDs(1, &platform, NULL));
    CALL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CREATE(context, clCreateContext, NULL, 1, &device, NULL, NULL);
    CREATE(queue, clCreateCommandQueue, context, device, 0);
    CREATE(program, clCreateProgramWithSource, context, 1, &source, NULL);
    CALL(clBuildProgram(program, 1, &device, options, NULL, NULL));
}

static cl_mem create_image(const Picture *picture) {
    cl_mem image;
    cl_image_format format = {picture->order, picture->channel_type};
    cl_image_desc shape = {.image_type = picture->type, .image_width = picture->size[0]};
    if (picture->type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
        CREATE(shape.buffer, clCreateBuffer, context, CL_MEM_USE_HOST_PTR, picture->row_pitch, picture->pixels);
        CREATE(image, clCreateImage, context, 0, &format, &shape, NULL);
        CALL(clReleaseMemObject(shape.buffer));
        return image;
    }
    shape.image_height = picture->size[1];
    shape.image_depth = shape.image_array_size = picture->size[2];
    shape.image_row_pitch = picture->row_pitch;
    shape.image_slice_pitch = picture->size[2] > 1 ? picture->slice_pitch : 0;
    CREATE(image, clCreateImage, context, CL_MEM_USE_HOST_PTR, &format, &shape, picture->pixels);
    return image;
}

// CPU devices work on lent memory in place, so finishing the queue is all that the results need.
void launch(const char *name, size_t global_size, size_t local_size, const Argument *arguments, size_t count) {
    cl_kernel kernel;
    cl_mem objects[count];
    cl_sampler sampler = NULL;
    CREATE(kernel, clCreateKernel, program, name);
    for (size_t i = 0; i < count; i++) {
        const Argument *argument = &arguments[i];
        const Sampling *sampling = argument->data;
        objects[i] = NULL;
        if (argument->kind == VALUE) {
            CALL(clSetKernelArg(kernel, i, argument->size, argument->data));
        } else if (argument->kind == SAMPLER) {
            CREATE(sampler, clCreateSampler, context, sampling->normalized, sampling->addressing, sampling->filter);
            CALL(clSetKernelArg(kernel, i, sizeof sampler, &sampler));
        } else {
            if (argument->kind == IMAGE)
                objects[i] = create_image(argument->data);
            else
                CREATE(objects[i], clCreateBuffer, context, CL_MEM_USE_HOST_PTR, argument->size, argument->data);
            CALL(clSetKernelArg(kernel, i, sizeof objects[i], &objects[i]));
        }
    }
    CALL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global_size, local_size ? &local_size : NULL, 0, NULL, NULL));
    CALL(clFinish(queue));
    for (size_t i = 0; i < count; i++)
        if (objects[i])
            CALL(clReleaseMemObject(objects[i]));
    if (sampler)
        CALL(clReleaseSampler(sampler));
    CALL(clReleaseKernel(kernel));
}
