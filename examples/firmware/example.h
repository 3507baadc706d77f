/* Set-up and reporting for the examples, with no C library. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "board/board.h"

static inline void print(const char *text) {
    size_t length = 0;
    while (text[length]) length++;
    board_write(text, length);
}

static inline void print_hex(uint32_t value, int digits) {
    while (digits--) board_write(&"0123456789abcdef"[value >> 4 * digits & 15], 1);
}

static inline void report(const char *label, uint32_t value) {
    print(label);
    print(": 0x");
    print_hex(value, 8);
    print("\n");
}

static inline void check(cl_int error) {
    if (error >= 0) return;
    report("OpenCL error, negated", -error);
    board_exit(1);
}

static inline void report_bundle(void) {
    unsigned char hash[32];
    check(clbake_get_hash(0, hash));
    print("bundle: ");
    for (int byte = 0; byte < 32; byte++) print_hex(hash[byte], 2);
    print("\n");
}

/* FNV-1a. */
static inline uint32_t checksum(const void *data, size_t bytes) {
    uint32_t sum = 2166136261;
    for (size_t byte = 0; byte < bytes; byte++) sum = (sum ^ ((const uint8_t *)data)[byte]) * 16777619;
    return sum;
}

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void open_device(void) {
    cl_int error;
    check(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
    check(error);
    queue = clCreateCommandQueue(context, device, 0, &error);
    check(error);
}

/* The token is one of the constants in kernels_programs.h. */
static inline cl_kernel load_kernel(const unsigned char *token, size_t length, const char *name) {
    cl_int error;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &length, &token, NULL, &error);
    check(error);
    check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &error);
    check(error);
    check(clReleaseProgram(program));
    return kernel;
}

/* A buffer that is the given memory, with no copy. */
static inline cl_mem wrap(void *memory, size_t bytes) {
    cl_int error;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, memory, &error);
    check(error);
    return buffer;
}
