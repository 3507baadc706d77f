/* Programs, kernels, their arguments, and the geometry of a launch. */

#include "check.h"

/* kernels.cl is baked with these too. */
#define EXTRA_OPTIONS "-cl-denorms-are-zero -cl-kernel-arg-info"

static void expect_add_works(cl_program program) {
    int data[] = {1, 2};
    cl_kernel kernel = MADE(clCreateKernel(program, "add", &error));
    ARG(kernel, 0, wrap(data, sizeof data));
    ARG(kernel, 1, 40);
    OK(launch(queue, kernel, 2));
    OK(clFinish(queue));
    EQUAL(42, data[1]);
    OK(clReleaseKernel(kernel));
}

static void count_call(cl_program program, void *calls) { ++*(int *)calls; }

CASE(a_program_goes_from_source_to_kernels) {
    const char *source = kernel_source(), *halves[] = {source, source + 10};
    cl_program program = MADE(clCreateProgramWithSource(context, 2, halves, SIZES(10, 0), &error));
    CHECK(!strcmp(source, TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE)));
    EQUAL(CL_BUILD_NONE, INFO(cl_int, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS));
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "add", &error));
    int calls = 0;
    OK(clBuildProgram(program, 1, &device, " ", count_call, &calls));
    EQUAL(1, calls);
    CHECK(!strncmp("add;append;visit;", TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), 17));
    REFUSED(CL_INVALID_KERNEL_NAME, clCreateKernel(program, "ad", &error));
    expect_add_works(program);

    cl_kernel kernels[16];
    cl_uint count;
    EQUAL(CL_INVALID_VALUE, clCreateKernelsInProgram(program, 1, kernels, NULL));
    OK(clCreateKernelsInProgram(program, 16, kernels, &count));
    EQUAL(count, INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS));
    EQUAL(CL_INVALID_OPERATION, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    while (count)
        OK(clReleaseKernel(kernels[--count]));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}

CASE(a_failed_build_has_a_log_and_no_kernels) {
    cl_program program = new_program(kernel_source());
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    EQUAL(CL_INVALID_BUILD_OPTIONS, clBuildProgram(program, 0, NULL, "-no-such-option", NULL, NULL));
    CHECK(strstr(TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), "-no-such-option"));
    EQUAL(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, "-DOTHER", NULL, NULL));
    CHECK(strstr(TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), "other options"));
    EQUAL(CL_BUILD_ERROR, INFO(cl_int, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS));
    REFUSED(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel(program, "add", &error));
    EQUAL(CL_COMPILE_PROGRAM_FAILURE, clCompileProgram(program, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    REFUSED(CL_INVALID_OPERATION, clLinkProgram(context, 0, NULL, NULL, 1, &program, NULL, NULL, &error));
}

CASE(a_binary_names_its_program_unless_damaged) {
    cl_program program = INFO(cl_program, clGetKernelInfo, new_kernel("add"), CL_KERNEL_PROGRAM);
    size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    unsigned char *binary = malloc(size);
    const unsigned char *binaries[] = {binary};
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program = MADE(clCreateProgramWithBinary(context, 1, &device, &size, binaries, NULL, &error));
    OK(clBuildProgram(program, 0, NULL, "-DIGNORED", NULL, NULL));
    expect_add_works(program);
    for (size_t i = 0; i < size; i++) {
        cl_int status;
        binary[i] ^= 1;
        REFUSED(CL_INVALID_BINARY, clCreateProgramWithBinary(context, 1, &device, &size, binaries, &status, &error));
        EQUAL(CL_INVALID_BINARY, status);
        binary[i] ^= 1;
    }
}

CASE(arguments_are_described_and_checked) {
    cl_kernel kernel = new_kernel("reverse"), add = new_kernel("add");
    CHECK(!strcmp("first", TEXT(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_NAME)));
    CHECK(!strcmp("int*", TEXT(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_TYPE_NAME)));
    EQUAL(CL_KERNEL_ARG_ADDRESS_CONSTANT, INFO(cl_uint, clGetKernelArgInfo, kernel, 3, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    EQUAL(CL_KERNEL_ARG_TYPE_RESTRICT, INFO(cl_ulong, clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER));
    EQUAL(CL_INVALID_ARG_INDEX, clSetKernelArg(kernel, 4, 4, NULL));
    EQUAL(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 0, 1, &error));
    EQUAL(CL_INVALID_ARG_SIZE, clSetKernelArg(kernel, 1, 0, NULL));
    EQUAL(CL_INVALID_ARG_VALUE, clSetKernelArg(kernel, 1, 4, &error));
    EQUAL(CL_INVALID_ARG_SIZE, clSetKernelArg(add, 1, 2, &error));
    EQUAL(CL_INVALID_ARG_VALUE, clSetKernelArg(add, 1, 4, NULL));
    EQUAL(CL_INVALID_KERNEL_ARGS, launch(queue, add, 8));
}

static cl_kernel kernel_built_with(const char *options, const char *name) {
    cl_program program = new_program(kernel_source());
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return MADE(clCreateKernel(program, name, &error));
}

CASE(options_must_ask_for_argument_info) {
    EQUAL(CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
          clGetKernelArgInfo(kernel_built_with("", "add"), 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL));
    OK(clGetKernelArgInfo(kernel_built_with(EXTRA_OPTIONS, "add"), 0, CL_KERNEL_ARG_NAME, 0, NULL, NULL));
}

CASE(denormals_are_flushed_only_on_request) {
    for (int flushes = 1; flushes >= 0; flushes--) {
        float data = 0x1p-140f;
        cl_kernel kernel = kernel_built_with(flushes ? EXTRA_OPTIONS : NULL, "multiply");
        ARG(kernel, 0, wrap(&data, sizeof data));
        ARG(kernel, 1, 0x1p100f);
        OK(launch(queue, kernel, 1));
        OK(clFinish(queue));
        CHECK(data == (flushes ? 0 : 0x1p-40f));
    }
}

CASE(local_arguments_get_memory_of_their_own) {
    int data[64];
    for (int i = 0; i < 64; i++)
        data[i] = i;
    cl_kernel kernel = new_kernel("reverse");
    ARG(kernel, 0, wrap(data, sizeof data));
    OK(clSetKernelArg(kernel, 1, 32, NULL));
    OK(clSetKernelArg(kernel, 2, SIZE_MAX, NULL));
    OK(clSetKernelArg(kernel, 3, sizeof(cl_mem), NULL));
    EQUAL(CL_OUT_OF_RESOURCES, launch(queue, kernel, 64));
    OK(clSetKernelArg(kernel, 2, 32, NULL));
    CHECK(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE) >= 96);
    EQUAL(CL_INVALID_WORK_GROUP_SIZE, clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(64), SIZES(16), NO_EVENTS));
    OK(launch(queue, kernel, 64));
    OK(clFinish(queue));
    for (int i = 0; i < 64; i++)
        EQUAL(1000 + (i ^ 7), data[i]);
}

CASE(a_launch_and_a_clone_keep_the_arguments_of_their_moment) {
    unsigned data = 0;
    cl_kernel kernel = new_kernel("append");
    ARG(kernel, 0, wrap(&data, sizeof data));
    ARG(kernel, 1, 1);
    cl_kernel clone = MADE(clCloneKernel(kernel, &error));
    OK(clEnqueueTask(queue, kernel, NO_EVENTS));
    ARG(kernel, 1, 2);
    OK(clEnqueueTask(queue, kernel, NO_EVENTS));
    OK(clEnqueueTask(queue, clone, NO_EVENTS));
    OK(clFinish(queue));
    EQUAL((1 * 31 + 2) * 31 + 1, data);
}

CASE(a_bad_range_is_refused_and_an_empty_one_does_nothing) {
    cl_kernel kernel = new_kernel("visit");
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), NULL));
#define RANGE(...) clEnqueueNDRangeKernel(queue, kernel, __VA_ARGS__, NO_EVENTS)
    EQUAL(CL_INVALID_WORK_DIMENSION, RANGE(4, NULL, SIZES(1, 1, 1, 1), NULL));
    EQUAL(CL_INVALID_WORK_GROUP_SIZE, RANGE(1, NULL, SIZES(10), SIZES(4)));
    EQUAL(CL_INVALID_WORK_GROUP_SIZE, RANGE(1, NULL, SIZES(10), SIZES(0)));
    EQUAL(CL_INVALID_WORK_GROUP_SIZE, RANGE(3, NULL, SIZES(256, 256, 256), SIZES(256, 256, 256)));
    EQUAL(CL_INVALID_WORK_ITEM_SIZE, RANGE(1, NULL, SIZES(1 << 30), SIZES(1 << 30)));
    EQUAL(CL_INVALID_GLOBAL_OFFSET, RANGE(1, SIZES(SIZE_MAX), SIZES(2), NULL));
    EQUAL(CL_INVALID_GLOBAL_WORK_SIZE, RANGE(2, NULL, SIZES(SIZE_MAX, 2), NULL));
    OK(RANGE(2, NULL, SIZES(5, 0), NULL));
    OK(clFinish(queue));
}

CASE(every_work_item_runs_once_with_any_number_of_workers) {
    enum { MOST = 1 << 20 };
    int *counts = calloc(MOST + 1, sizeof *counts), workers[] = {0, 1, 4, 63};
    cl_mem buffer = wrap(counts, (MOST + 1) * sizeof *counts);
    for (int round = 0; round < 400; round++) {
        if (round % 100 == 0)
            OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = workers[round / 100]}));
        /* A new kernel has no history, and so is shared however small its range. */
        cl_kernel kernel = new_kernel(below(2) ? "visit" : "visit_groups");
        size_t dims = 1 + below(3), offset[3], global[3], local[3], items = 1;
        for (size_t dim = 0; dim < dims; dim++) {
            local[dim] = 1 + below(6), offset[dim] = below(100);
            items *= global[dim] = local[dim] * (1 + below(SIZES(20000, 150, 16)[dims - 1] >> below(4)));
        }
        ARG(kernel, 0, buffer);
        OK(clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, local, NO_EVENTS));
        OK(clEnqueueNDRangeKernel(queue, kernel, dims, offset, global, NULL, NO_EVENTS));
        OK(clFinish(queue));
        for (size_t i = 0; i <= items; counts[i++] = 0)
            EQUAL(i < items ? 2 : 0, counts[i]);
    }
}
