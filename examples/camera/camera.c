/* Develops a made-up raw frame of colour bars: camera CAMERA.cl PICTURE.ppm */

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { WIDTH = 640, HEIGHT = 480, BARS = 8 };

static cl_int status;

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s failed (%d)\n", #condition, status), exit(1)))
#define OK(call) CHECK((status = (call)) == CL_SUCCESS)

/* The bars as a noisy sensor sees them, under a light that is short of blue. */
static void expose(cl_ushort raw[HEIGHT][WIDTH]) {
    static const int light[3] = {600, 800, 400};
    cl_uint noise = 1;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            int colour = (x & 1) + (y & 1), bar = x * BARS / WIDTH;
            noise = noise * 1664525 + 1013904223;
            raw[y][x] = 64 + (bar >> colour & 1) * light[colour] * (HEIGHT - y) / HEIGHT + (noise >> 30);
        }
}

static cl_program build(cl_context context, cl_device_id device, const char *path) {
    static char text[1 << 16];
    const char *source = text;
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(text, 1, sizeof text - 1, file) > 0 && fclose(file) == 0);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    return program;
}

static cl_mem buffer(cl_context context, size_t bytes, void *memory) {
    cl_mem made = clCreateBuffer(context, memory ? CL_MEM_USE_HOST_PTR : 0, bytes, memory, &status);
    CHECK(made);
    return made;
}

typedef struct {
    size_t bytes;
    const void *value;
} Argument;
#define ARG(variable) {sizeof variable, &variable}

/* The arguments end with an empty one. */
static void run(cl_command_queue queue, cl_program program, const char *name, size_t step, const Argument *arguments) {
    cl_kernel kernel = clCreateKernel(program, name, &status);
    CHECK(kernel);
    for (cl_uint index = 0; arguments[index].value; index++)
        OK(clSetKernelArg(kernel, index, arguments[index].bytes, arguments[index].value));
    const size_t global[2] = {WIDTH / step, HEIGHT / step};
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, NULL, 0, NULL, NULL));
    OK(clReleaseKernel(kernel));
}

int main(int count, char **arguments) {
    if (count != 3) {
        fputs("usage: camera CAMERA.cl PICTURE.ppm\n", stderr);
        return 2;
    }
    static cl_ushort frame[HEIGHT][WIDTH];
    static cl_uchar pixels[HEIGHT][WIDTH][3];
    static cl_uint totals[3];
    expose(frame);

    cl_platform_id platform;
    cl_device_id device;
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    CHECK(context);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    CHECK(queue);
    cl_program program = build(context, device, arguments[1]);

    const cl_int width = WIDTH, height = HEIGHT;
    cl_mem raw = buffer(context, sizeof frame, frame), sums = buffer(context, sizeof totals, totals);
    cl_mem picture = buffer(context, WIDTH * HEIGHT * 4, NULL), rgb = buffer(context, sizeof pixels, pixels);
    run(queue, program, "measure", 2, (Argument[]){ARG(raw), ARG(width), ARG(sums), {0}});
    run(queue, program, "develop", 1, (Argument[]){ARG(raw), ARG(width), ARG(height), ARG(sums), ARG(picture), {0}});
    run(queue, program, "sharpen", 1, (Argument[]){ARG(picture), ARG(width), ARG(height), ARG(rgb), {0}});
    const void *result = clEnqueueMapBuffer(queue, rgb, CL_TRUE, CL_MAP_READ, 0, sizeof pixels, 0, NULL, NULL, &status);
    CHECK(result);

    FILE *file = fopen(arguments[2], "wb");
    CHECK(file && fprintf(file, "P6\n%d %d\n255\n", WIDTH, HEIGHT) > 0);
    CHECK(fwrite(result, sizeof pixels, 1, file) == 1 && fclose(file) == 0);
    return 0;
}
