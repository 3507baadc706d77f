/* A program that ships no source. Its binary is a small token that names the baked code.
 *
 *     clbake build saxpy.cl -o out && cc c/from_binary.c out/libkernels.a && ./a.out out/binaries/saxpy.bin
 */

#include "saxpy.h"

int main(int argc, char **argv) {
    size_t size;
    const char *path = argc > 1 ? argv[1] : "out/binaries/saxpy.bin";
    const unsigned char *binary = (const unsigned char *)read_file(path, &size);

    cl_device_id device;
    cl_int status;
    cl_context context = open_device(&device);
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
    check(status, "clCreateProgramWithBinary");
    build(program, device);
    return run_saxpy(context, device, program) != 0;
}
