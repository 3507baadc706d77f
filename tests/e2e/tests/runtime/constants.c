/* SPIR-V's specialisation constants. */

#include "check.h"

static int picked(cl_program program) {
    int out = -1;
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "pick", &error));
    ARG(kernel, 0, wrap(&out, sizeof out));
    OK(launch(queue, kernel, 1));
    OK(clFinish(queue));
    OK(clReleaseKernel(kernel));
    return out;
}

CASE(each_value_is_a_program) {
    cl_program program = new_module("kernels.spv");
    EQUAL(5, picked(program));
    OK(clSetProgramSpecializationConstant(program, 2, 4, &(int){-7}));
    EQUAL(-7, picked(program));
    OK(clSetProgramSpecializationConstant(program, 1, 1, &(char){0}));
    EQUAL(0, picked(program));
    EQUAL(CL_INVALID_SPEC_ID, clSetProgramSpecializationConstant(program, 3, 4, &(int){0}));
    EQUAL(CL_INVALID_VALUE, clSetProgramSpecializationConstant(program, 2, 1, &(char){0}));
    EQUAL(0x07230203, *(uint32_t *)TEXT(clGetProgramInfo, program, CL_PROGRAM_IL));
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithIL(context, "spir", 4, &error));
    const char *versions = TEXT(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION);
    CHECK(strstr(versions, "SPIR-V_1.3") && !strstr(versions, "SPIR-V_1.4"));
}

CASE(another_value_is_a_miss) {
    cl_program program = new_module("kernels.spv");
    OK(clSetProgramSpecializationConstant(program, 2, 4, &(int){6}));
    EQUAL(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
}
