/* Times the calls around kernels. Prints a name, a tab and the median in seconds for each. */
#include "probe.h"

#include <string.h>
#include <time.h>

enum { SAMPLES = 11, PIXEL_BYTES = 4 };

static int launches;
/* The transfers move a square of side x side pixels, as a buffer or as an image. */
static size_t side, bytes, region[3];
static const size_t origin[3];
static unsigned char *sent, *received;
static cl_mem buffers[2], images[2];

static double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A sample is `calls` calls and a clFinish. One more goes first, to warm up. */
static void measure(const char *name, const char *size, int calls, void (*call)(void))
{
    double samples[1 + SAMPLES];
    for (int sample = 0; sample <= SAMPLES; sample++) {
        double start = seconds_on(CLOCK_MONOTONIC);
        for (int i = 0; i < calls; i++)
            call();
        CHECK(clFinish(queue));
        samples[sample] = (seconds_on(CLOCK_MONOTONIC) - start) / calls;
    }
    qsort(samples + 1, SAMPLES, sizeof *samples, ascending);
    printf("%s%s\t%g\n", name, size, samples[1 + SAMPLES / 2]);
}

static void queued_launch(void)
{
    launch(NULL);
    launches++;
}

static void blocking_launch(void)
{
    queued_launch();
    CHECK(clFinish(queue));
}

static void awaited_launch(void)
{
    cl_event event;
    launch(&event);
    launches++;
    CHECK(clWaitForEvents(1, &event));
    CHECK(clReleaseEvent(event));
}

static void set_argument(void)
{
    CHECK(clSetKernelArg(kernel, 0, sizeof counters, &counters));
}

static void rebuild(void)
{
    CHECK(clReleaseProgram(build_program()));
}

static void create_buffer(void)
{
    CHECK(clReleaseMemObject(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, sent, NULL)));
}

static void write_buffer(void)
{
    CHECK(clEnqueueWriteBuffer(queue, buffers[0], CL_TRUE, 0, bytes, sent, 0, NULL, NULL));
}

static void copy_buffer(void)
{
    CHECK(clEnqueueCopyBuffer(queue, buffers[0], buffers[1], 0, 0, bytes, 0, NULL, NULL));
}

static void read_buffer(void)
{
    CHECK(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, bytes, received, 0, NULL, NULL));
}

static void read_left_half(void)
{
    const size_t pitch = side * PIXEL_BYTES, half[3] = {pitch / 2, side, 1};
    CHECK(clEnqueueReadBufferRect(queue, buffers[1], CL_TRUE, origin, origin, half, pitch, 0, pitch, 0, received,
                                  0, NULL, NULL));
}

static void fill_buffer(void)
{
    CHECK(clEnqueueFillBuffer(queue, buffers[1], sent, PIXEL_BYTES, 0, bytes, 0, NULL, NULL));
}

static void map_buffer(void)
{
    const cl_map_flags flags = CL_MAP_READ | CL_MAP_WRITE;
    char *mapped = clEnqueueMapBuffer(queue, buffers[1], CL_TRUE, flags, 0, bytes, 0, NULL, NULL, NULL);
    REQUIRE(mapped && memcmp(mapped + bytes - PIXEL_BYTES, sent, PIXEL_BYTES) == 0);
    CHECK(clEnqueueUnmapMemObject(queue, buffers[1], mapped, 0, NULL, NULL));
}

static void write_image(void)
{
    CHECK(clEnqueueWriteImage(queue, images[0], CL_TRUE, origin, region, 0, 0, sent, 0, NULL, NULL));
}

static void copy_image(void)
{
    CHECK(clEnqueueCopyImage(queue, images[0], images[1], origin, origin, region, 0, NULL, NULL));
}

static void read_image(void)
{
    CHECK(clEnqueueReadImage(queue, images[1], CL_TRUE, origin, region, 0, 0, received, 0, NULL, NULL));
}

static void fill_image(void)
{
    const float colour[4] = {0.0f, 0.2f, 0.4f, 1.0f};
    CHECK(clEnqueueFillImage(queue, images[1], colour, origin, region, 0, NULL, NULL));
}

static void measure_transfers(size_t pixels_a_side, const char *size, int calls)
{
    side = region[0] = region[1] = pixels_a_side;
    region[2] = 1;
    bytes = side * side * PIXEL_BYTES;
    REQUIRE((sent = malloc(bytes)) && (received = malloc(bytes)));
    for (size_t i = 0; i < bytes; i++)
        sent[i] = i % 251;
    const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = side, .image_height = side};
    for (int i = 0; i < 2; i++) {
        REQUIRE(buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL));
        REQUIRE(images[i] = clCreateImage(context, CL_MEM_READ_WRITE, &format, &shape, NULL, NULL));
    }

    measure("Create a buffer from data", size, calls, create_buffer);
    measure("Write a buffer", size, calls, write_buffer);
    measure("Copy a buffer", size, calls, copy_buffer);
    measure("Read a buffer", size, calls, read_buffer);
    REQUIRE(memcmp(sent, received, bytes) == 0);
    measure("Read half of a buffer as a rectangle", size, calls, read_left_half);
    measure("Fill a buffer", size, calls, fill_buffer);
    measure("Map and unmap a buffer", size, 100, map_buffer);
    memset(received, 0, bytes);
    measure("Write an image", size, calls, write_image);
    measure("Copy an image", size, calls, copy_image);
    measure("Read an image", size, calls, read_image);
    REQUIRE(memcmp(sent, received, bytes) == 0);
    measure("Fill an image", size, calls, fill_image);

    for (int i = 0; i < 2; i++) {
        CHECK(clReleaseMemObject(buffers[i]));
        CHECK(clReleaseMemObject(images[i]));
    }
    free(sent);
    free(received);
}

static double other_threads_seconds(void)
{
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID) - seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

static void measure_idling(void)
{
    const struct timespec settle = {.tv_nsec = 100000000}, idle = {.tv_sec = 1};
    nanosleep(&settle, NULL);
    double start = other_threads_seconds();
    nanosleep(&idle, NULL);
    /* Whole tenths of a millisecond, since the two clocks are not read at once. */
    printf("CPU time in an idle second\t%g\n", 1e-4 * (long)(1e4 * (other_threads_seconds() - start)));
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    open_device(argv[1]);
    measure("Blocking launch", "", 500, blocking_launch);
    measure("Queued launch", "", 500, queued_launch);
    measure("Launch and wait for its event", "", 500, awaited_launch);
    require_launches(launches);
    measure("Set an argument", "", 10000, set_argument);
    measure("Build a known program", "", 1, rebuild);
    measure_transfers(32, ", 4 KiB", 100);
    measure_transfers(512, ", 1 MiB", 20);
    measure_transfers(4096, ", 64 MiB", 1);
    measure_idling();
    return 0;
}
