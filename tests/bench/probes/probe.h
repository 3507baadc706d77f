/* What the probes share: a clock, and an OpenCL queue with the kernel of add.cl. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition)                                                     \
    do {                                                                       \
        if (!(condition)) {                                                    \
            fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                           \
        }                                                                      \
    } while (0)
#define CHECK(call) REQUIRE((call) == CL_SUCCESS)

enum { ITEMS = 256 };

static char source[1024];
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
/* ITEMS ints, zero at first, to which each launch adds 1. */
static cl_mem counters;

static cl_program build_program(void)
{
    const char *text = source;
    cl_program program = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    return program;
}

static void open_device(const char *source_file)
{
    FILE *file = fopen(source_file, "rb");
    REQUIRE(file && fread(source, 1, sizeof source - 1, file) > 0);
    fclose(file);

    cl_platform_id platform;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    REQUIRE(queue = clCreateCommandQueue(context, device, 0, NULL));
    REQUIRE(kernel = clCreateKernel(build_program(), "add", NULL));

    cl_int zeros[ITEMS] = {0}, one = 1;
    REQUIRE(counters = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL));
    CHECK(clSetKernelArg(kernel, 0, sizeof counters, &counters));
    CHECK(clSetKernelArg(kernel, 1, sizeof one, &one));
}

static void launch(cl_event *event)
{
    const size_t global = ITEMS, local = 64;
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, event));
}

static void require_launches(int count)
{
    cl_int values[ITEMS];
    CHECK(clEnqueueReadBuffer(queue, counters, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
    for (int i = 0; i < ITEMS; i++)
        REQUIRE(values[i] == count);
}
