/* Runs the launches in a file that board.rs wrote, and appends each one's outputs to another file.
 * It is C so that it needs only a cross compiler, and no Rust library for the target. */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <clbake.h>
#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { VALUE, LOCAL, UNUSED, SAME, INPUT, OUTPUT };
enum { RUNTIME_MEMORY, GUARD_BEFORE, GUARD_AFTER };
enum { MOST_ARGUMENTS = 128, GUARD_BYTES = 1 << 20, PAGE_BYTES = 1 << 16 };

#ifndef SECONDS_FOR_A_CASE
#define SECONDS_FOR_A_CASE 120
#endif

typedef struct {
    cl_mem handle;
    char *contents, *mapping;
    size_t bytes, mapped_bytes, kind;
} Object;

static FILE *job, *results;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;

#define REQUIRE(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s (%d)\n", #condition, status), exit(1)))
#define OK(call) REQUIRE((status = (call)) == CL_SUCCESS)

static size_t number(void) {
    cl_ulong value;
    REQUIRE(fread(&value, sizeof value, 1, job) == 1 && value == (size_t)value);
    return value;
}

static char *blob(size_t *bytes) {
    size_t count = number();
    char *contents = calloc(count + 1, 1);
    REQUIRE(contents && fread(contents, 1, count, job) == count);
    if (bytes)
        *bytes = count;
    return contents;
}

/* Returns NULL for an empty list. */
static size_t *sizes(size_t values[3], cl_uint *dimensions) {
    size_t count = number();
    for (size_t i = 0; i < count; i++)
        values[i] = number();
    if (dimensions)
        *dimensions = count;
    return count ? values : NULL;
}

static char *between_guards(Object *object, size_t memory) {
    size_t accessible = (object->bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    object->mapped_bytes = accessible + 2 * GUARD_BYTES;
    object->mapping = mmap(NULL, object->mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(object->mapping != MAP_FAILED);
    char *start = object->mapping + GUARD_BYTES;
    REQUIRE(mprotect(start, accessible, PROT_READ | PROT_WRITE) == 0);
    return memcpy(start + (memory == GUARD_AFTER ? accessible - object->bytes : 0), object->contents, object->bytes);
}

static void create_array(Object *object, size_t memory) {
    object->contents = blob(&object->bytes);
    char *host = memory == RUNTIME_MEMORY ? object->contents : between_guards(object, memory);
    cl_mem_flags flags = memory == RUNTIME_MEMORY ? CL_MEM_COPY_HOST_PTR : CL_MEM_USE_HOST_PTR;
    cl_image_desc shape = {.image_type = number()};
    if (shape.image_type == CL_MEM_OBJECT_BUFFER) {
        object->handle = clCreateBuffer(context, flags, object->bytes, host, &status);
    } else {
        cl_image_format format;
        format.image_channel_order = number(), format.image_channel_data_type = number();
        shape.image_width = number(), shape.image_height = number(), shape.image_depth = number();
        object->handle = clCreateImage(context, flags, &format, &shape, host, &status);
    }
    REQUIRE(object->handle);
}

static void save(const Object *object) {
    cl_mem_object_type type;
    OK(clGetMemObjectInfo(object->handle, CL_MEM_TYPE, sizeof type, &type, NULL));
    if (type == CL_MEM_OBJECT_BUFFER) {
        OK(clEnqueueReadBuffer(queue, object->handle, CL_TRUE, 0, object->bytes, object->contents, 0, NULL, NULL));
    } else {
        size_t origin[3] = {0}, region[3];
        for (int axis = 0; axis < 3; axis++)
            OK(clGetImageInfo(object->handle, CL_IMAGE_WIDTH + axis, sizeof *region, region + axis, NULL));
        region[2] += !region[2];
        OK(clEnqueueReadImage(queue, object->handle, CL_TRUE, origin, region, 0, 0, object->contents, 0, NULL, NULL));
    }
    REQUIRE(fwrite(object->contents, 1, object->bytes, results) == object->bytes);
}

static void set_argument(cl_kernel kernel, Object *objects, cl_uint index, size_t memory) {
    Object *object = &objects[index];
    switch (object->kind = number()) {
    case VALUE:
        object->contents = blob(&object->bytes);
        OK(clSetKernelArg(kernel, index, object->bytes, object->contents));
        return;
    case LOCAL:
        OK(clSetKernelArg(kernel, index, number(), NULL));
        return;
    case UNUSED:
        REQUIRE(object->handle = clCreateBuffer(context, CL_MEM_READ_ONLY, number(), NULL, &status));
        break;
    case SAME:
        object = &objects[number()];
        break;
    default:
        create_array(object, memory);
    }
    OK(clSetKernelArg(kernel, index, sizeof object->handle, &object->handle));
}

static void run_case(void) {
    const char *source = blob(NULL), *options = blob(NULL), *name = blob(NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    OK(clBuildProgram(program, 1, &device, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, &status);
    REQUIRE(kernel);

    cl_uint dimensions;
    size_t range[3][3];
    size_t *offset = sizes(range[0], NULL), *global = sizes(range[1], &dimensions), *local = sizes(range[2], NULL);
    int rounding = number() ? FE_TOWARDZERO : FE_TONEAREST;
    size_t memory = number(), count = number();
    REQUIRE(count <= MOST_ARGUMENTS);
    Object objects[MOST_ARGUMENTS] = {0};
    for (size_t index = 0; index < count; index++)
        set_argument(kernel, objects, index, memory);

    fesetround(rounding);
    OK(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, NULL, NULL));
    OK(clFinish(queue));
    REQUIRE(fegetround() == rounding);
    fesetround(FE_TONEAREST);

    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    for (Object *object = objects; object < objects + count; object++) {
        if (object->kind == OUTPUT)
            save(object);
        if (object->handle)
            OK(clReleaseMemObject(object->handle));
        if (object->mapping)
            munmap(object->mapping, object->mapped_bytes);
        free(object->contents);
    }
    /* Marks the case as whole, even one with no output. */
    REQUIRE(fputc('.', results) != EOF && fflush(results) == 0);
}

int main(int count, char **arguments) {
    REQUIRE(count == 3 && (job = fopen(arguments[1], "rb")) && (results = fopen(arguments[2], "wb")));
    clbake_config config = CLBAKE_CONFIG_INIT;
    config.workers = number();
    OK(clbake_configure(&config));
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, &status));
    REQUIRE(queue = clCreateCommandQueueWithProperties(context, device, NULL, &status));
    for (size_t cases = number(); cases > 0; cases--) {
        alarm(SECONDS_FOR_A_CASE);
        run_case();
    }
    return 0;
}
