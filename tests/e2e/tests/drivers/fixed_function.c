/* The example's block, with a second name for its kernel, in one context with the CPU. */

#include "../runtime/check.h"

static cl_device_id cpu;

static cl_program built_in(const char *names) {
    return clCreateProgramWithBuiltInKernels(context, 1, &device, names, &error);
}

static void open_both(void) {
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 1, &cpu, NULL));
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CUSTOM, 1, &device, NULL));
    context = MADE(clCreateContext(NULL, 2, (cl_device_id[]){cpu, device}, NULL, NULL, &error));
    queue = new_queue(0);
}

BARE_CASE(the_kernels_are_described) {
    open_both();
    CHECK(!strcmp(TEXT(clGetDeviceInfo, device, CL_DEVICE_BUILT_IN_KERNELS), "scale;again"));
    cl_name_version named[2];
    OK(clGetDeviceInfo(device, CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, sizeof named, named, NULL));
    CHECK(!strcmp(named[1].name, "again"));
    EQUAL(CL_FALSE, INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_COMPILER_AVAILABLE));
    EQUAL(CL_COMPILER_NOT_AVAILABLE, clBuildProgram(new_program(kernel_source()), 1, &device, NULL, NULL, NULL));
    REFUSED(CL_INVALID_VALUE, built_in("scale;other"));
    REFUSED(CL_INVALID_VALUE, built_in(""));
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels(context, 1, &cpu, "scale", &error));
    EQUAL(2, INFO(size_t, clGetProgramInfo, MADE(built_in("scale; again")), CL_PROGRAM_NUM_KERNELS));

    cl_program program = MADE(built_in("scale"));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK(!strcmp(TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "scale"));
    EQUAL(0, INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
    REFUSED(CL_INVALID_KERNEL_NAME, clCreateKernel(program, "again", &error));
    cl_kernel kernel;
    OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    CHECK(!strcmp(TEXT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "int*"));
    EQUAL(CL_KERNEL_ARG_ADDRESS_GLOBAL, INFO(cl_uint, clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    EQUAL(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 3, 4, &(int){0}));
}

BARE_CASE(the_block_and_the_cpu_share_a_buffer) {
    open_both();
    int values[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    cl_mem data = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, &error));
    cl_kernel scale = MADE(clCreateKernel(MADE(built_in("scale")), "scale", &error));
    ARG(scale, 0, data), ARG(scale, 1, data), ARG(scale, 2, 10), ARG(scale, 3, (short)-1);
    cl_program program = new_program(kernel_source());
    OK(clBuildProgram(program, 1, &cpu, NULL, NULL, NULL));
    cl_kernel add = MADE(clCreateKernel(program, "add", &error));
    ARG(add, 0, data), ARG(add, 1, 100);
    cl_command_queue on_cpu = MADE(clCreateCommandQueue(context, cpu, 0, &error));

    cl_event scaled, added;
    OK(clEnqueueNDRangeKernel(queue, scale, 1, NULL, SIZES(7), NULL, 0, NULL, &scaled));
    OK(clEnqueueNDRangeKernel(on_cpu, add, 1, NULL, SIZES(8), NULL, 1, &scaled, &added));
    OK(clEnqueueNDRangeKernel(queue, scale, 1, NULL, SIZES(2), NULL, 1, &added, NULL));
    OK(clFinish(queue));

    /* The block has a register for neither, and the buffer is left as it was. */
    OK(clEnqueueNDRangeKernel(queue, scale, 2, NULL, SIZES(2, 2), NULL, NO_EVENTS));
    EQUAL(CL_OUT_OF_RESOURCES, clFinish(queue));
    OK(clEnqueueNDRangeKernel(queue, scale, 1, SIZES(1), SIZES(2), NULL, NO_EVENTS));
    EQUAL(CL_OUT_OF_RESOURCES, clFinish(queue));
    OK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, sizeof values, values, NO_EVENTS));
    CHECK(!memcmp(values, (int[]){1089, 1189, 129, 139, 149, 159, 169, 108}, sizeof values));
}

/* Last, as it leaves the block busy. */
BARE_CASE(a_block_that_does_not_end_is_given_up) {
    setenv("CLBAKE_SCALER_TIME_LIMIT_MS", "50", 1);
    open_both();
    cl_mem data = MADE(clCreateBuffer(context, 0, 4, NULL, &error));
    cl_kernel scale = MADE(clCreateKernel(MADE(built_in("scale")), "scale", &error));
    ARG(scale, 0, data), ARG(scale, 1, data), ARG(scale, 2, 1), ARG(scale, 3, (short)0);
    for (size_t items = 4000000000; items > 0; items /= 4000000000) {
        OK(clEnqueueNDRangeKernel(queue, scale, 1, NULL, &items, SIZES(1), NO_EVENTS));
        EQUAL(CL_OUT_OF_RESOURCES, clFinish(queue));
    }
}
