/* Does what its arguments say, in order, and prints a line for each failure and each launch.
 *
 *   gpu                   (first) ask for a GPU only
 *   build FILE OPTIONS    make the current program from source
 *   binary FILE           make the current program from a binary
 *   header NAME FILE      add a header program for the next compile
 *   compile FILE OPTIONS  add an input for the next link
 *   link OPTIONS          make the current program, which is also the next link's first input
 *   save FILE             write the current program's binary
 *   run                   launch its kernel `k(global int *)` in groups of 2, and print element 3
 *   write FILE TEXT       replace a file
 *   device                print the device's name and largest work-group
 */

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static cl_device_id device;
static cl_context context;

static void check(cl_int status, int line) {
    if (status != CL_SUCCESS) {
        printf("error %d at line %d\n", status, line);
        exit(3);
    }
}
#define CHECK(status) check(status, __LINE__)

static const char *read_file(const char *path, size_t *size) {
    static char contents[1 << 16];
    FILE *file = fopen(path, "rb");
    CHECK(!file);
    *size = fread(contents, 1, sizeof contents, file);
    fclose(file);
    return contents;
}

static void write_file(const char *path, const void *contents, size_t size) {
    FILE *file = fopen(path, "wb");
    CHECK(!file || fwrite(contents, 1, size, file) != size || fclose(file));
}

static cl_program from_source(const char *path) {
    size_t size;
    cl_int status;
    const char *text = read_file(path, &size);
    cl_program program = clCreateProgramWithSource(context, 1, &text, &size, &status);
    CHECK(status);
    return program;
}

/* The program, or null after a failure. */
static cl_program unless_failed(cl_program program, cl_int status) {
    static char log[1 << 16];
    if (status == CL_SUCCESS)
        return program;
    log[0] = 0;
    if (program)
        CHECK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    printf("failed %d\n%s", status, log);
    return NULL;
}

static void run(cl_program program) {
    cl_int status, result[4] = {0};
    size_t global = 4, local = 2;
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    CHECK(status);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof result, result, &status);
    CHECK(status);
    cl_kernel kernel = clCreateKernel(program, "k", &status);
    CHECK(status);
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));
    printf("%d\n", result[3]);
}

static void save(cl_program program, const char *path) {
    unsigned char binary[4096], *pointer = binary;
    size_t size;
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    CHECK(size > sizeof binary);
    CHECK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof pointer, &pointer, NULL));
    write_file(path, binary, size);
}

static void describe_device(void) {
    char name[256];
    size_t largest;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof largest, &largest, NULL));
    printf("%s %zu\n", name, largest);
}

int main(int argc, char **argv) {
    int wants_gpu = argc > 1 && !strcmp(argv[1], "gpu");
    cl_platform_id platform;
    cl_int status;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, wants_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(status);

    cl_program program = NULL, headers[8], inputs[8];
    const char *names[8];
    cl_uint header_count = 0, input_count = 0;
    for (char **next = argv + 1 + wants_gpu; *next;) {
        const char *action = *next++;
        if (!strcmp(action, "build")) {
            program = from_source(*next++);
            program = unless_failed(program, clBuildProgram(program, 0, NULL, *next++, NULL, NULL));
        } else if (!strcmp(action, "binary")) {
            size_t size;
            const unsigned char *binary = (const unsigned char *)read_file(*next++, &size);
            program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
            program = unless_failed(program, status ? status : clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        } else if (!strcmp(action, "header")) {
            names[header_count] = *next++;
            headers[header_count++] = from_source(*next++);
        } else if (!strcmp(action, "compile")) {
            cl_program input = from_source(*next++);
            status = clCompileProgram(input, 0, NULL, *next++, header_count, header_count ? headers : NULL,
                                      header_count ? names : NULL, NULL, NULL);
            if (unless_failed(input, status))
                inputs[input_count++] = input;
            header_count = 0;
        } else if (!strcmp(action, "link")) {
            program = clLinkProgram(context, 0, NULL, *next++, input_count, inputs, NULL, NULL, &status);
            inputs[0] = program = unless_failed(program, status);
            input_count = program != NULL;
        } else if (!strcmp(action, "save")) {
            save(program, *next++);
        } else if (!strcmp(action, "run")) {
            if (program)
                run(program);
        } else if (!strcmp(action, "write")) {
            write_file(next[0], next[1], strlen(next[1]));
            next += 2;
        } else {
            CHECK(strcmp(action, "device"));
            describe_device();
        }
    }
    return 0;
}
