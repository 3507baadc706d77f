/* An ordinary OpenCL program, which hands its source to the driver.
 *
 *     clbake build saxpy.cl -o out && cc c/from_source.c out/libkernels.a && ./a.out saxpy.cl
 */

#include "saxpy.h"

int main(int argc, char **argv) {
    size_t size;
    const char *source = read_file(argc > 1 ? argv[1] : "saxpy.cl", &size);

    cl_device_id device;
    cl_int status;
    cl_context context = open_device(&device);
    cl_program program = clCreateProgramWithSource(context, 1, &source, &size, &status);
    check(status, "clCreateProgramWithSource");
    build(program, device);
    return run_saxpy(context, device, program) != 0;
}
