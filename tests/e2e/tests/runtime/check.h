/* A test program is a list of cases. Each runs in a process of its own, which has not yet used
 * OpenCL. An argument chooses one case. */

#define _GNU_SOURCE
#include <CL/cl.h>
#include <clbake.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EQUAL(expected, actual) check_equal((long long)(expected), (long long)(actual), #actual, __LINE__)
#define CHECK(condition) EQUAL(1, !!(condition))
#define OK(call) EQUAL(CL_SUCCESS, call)
/* For calls whose last argument is &error. */
#define MADE(call) ({ __auto_type made = (call); EQUAL(CL_SUCCESS, error); CHECK(made); made; })
#define REFUSED(code, call) do { CHECK(!(call)); EQUAL(code, error); } while (0)
/* The value of a query, which must be as large as its type. */
#define INFO(type, query, ...) ({ \
    type value; size_t size = 0; \
    OK(query(__VA_ARGS__, sizeof value, &value, &size)); EQUAL(sizeof value, size); value; })
#define TEXT(query, ...) ({ static char text[8192]; OK(query(__VA_ARGS__, sizeof text, text, NULL)); text; })
#define ARG(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(__typeof__(value)){value}))
#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL
#define COUNT(array) (sizeof(array) / sizeof *(array))
/* The case's alarm ends a wait that would last for ever. */
#define EVENTUALLY(condition) while (!(condition)) usleep(200)

static struct { const char *name; void (*run)(void); int opens; } cases[64];
static size_t case_count;

#define DEFINE_CASE(name_, opens_) \
    static void name_(void); \
    __attribute__((constructor)) static void add_##name_(void) { \
        cases[case_count].name = #name_, cases[case_count].run = name_, cases[case_count++].opens = opens_; \
    } \
    static void name_(void)
/* Starts with a context and a queue. */
#define CASE(name) DEFINE_CASE(name, 1)
#define BARE_CASE(name) DEFINE_CASE(name, 0)

static _Thread_local cl_int error;
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void check_equal(long long expected, long long actual, const char *text, int line) {
    if (expected != actual) {
        fprintf(stderr, "line %d: %s is %lld, not %lld\n", line, text, actual, expected);
        _exit(1);
    }
}

static inline cl_command_queue new_queue(cl_command_queue_properties properties) {
    return MADE(clCreateCommandQueue(context, device, properties, &error));
}

static inline void open_device(void) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    context = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    queue = new_queue(0);
}

static inline const char *kernel_source(void) {
    static char source[1 << 16];
    if (!source[0]) {
        FILE *file = fopen("kernels.cl", "r");
        CHECK(file && fread(source, 1, sizeof source - 1, file));
        fclose(file);
    }
    return source;
}

static inline cl_program new_program(const char *source) {
    return MADE(clCreateProgramWithSource(context, 1, &source, NULL, &error));
}

#ifndef OPTIONS
#define OPTIONS NULL
#endif

static inline cl_program new_module(const char *path) {
    static char module[1 << 20];
    FILE *file = fopen(path, "r");
    CHECK(file);
    size_t bytes = fread(module, 1, sizeof module, file);
    fclose(file);
    return MADE(clCreateProgramWithIL(context, module, bytes, &error));
}

/* kernels.cl, or kernels.spv if that is there. */
static inline cl_program built_program(void) {
    cl_program program = access("kernels.spv", F_OK) ? new_program(kernel_source()) : new_module("kernels.spv");
    OK(clBuildProgram(program, 0, NULL, OPTIONS, NULL, NULL));
    return program;
}

static inline cl_kernel new_kernel(const char *name) {
    cl_program program = built_program();
    cl_kernel kernel = MADE(clCreateKernel(program, name, &error));
    OK(clReleaseProgram(program));
    return kernel;
}

/* A buffer in the caller's memory. */
static inline cl_mem wrap(const volatile void *data, size_t bytes) {
    return MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, bytes, (void *)data, &error));
}

static inline cl_int launch(cl_command_queue on, cl_kernel kernel, size_t items) {
    return clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, NO_EVENTS);
}

static inline cl_int status_of(cl_event event) {
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

/* From 0 up to, but not including, `end`. */
static inline size_t below(size_t end) {
    static _Thread_local uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % end;
}

static inline unsigned char *random_bytes(size_t count) {
    unsigned char *bytes = malloc(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = i < 4099 ? below(256) : bytes[i - 4099] + 1;
    return bytes;
}

/* Whether `run` ends well in a child process. */
static inline int passes_in_child(void (*run)(void), int opens) {
    int status;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        if (opens)
            open_device();
        run();
        exit(0);
    }
    if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        fprintf(stderr, "%s\n", strsignal(WTERMSIG(status)));
    return status == 0;
}

int main(int argc, char **argv) {
    int ran = 0, failed = 0;
    for (size_t i = 0; i < case_count; i++) {
        if (argc > 1 && strcmp(argv[1], cases[i].name))
            continue;
        ran++;
        if (!passes_in_child(cases[i].run, cases[i].opens))
            failed++, fprintf(stderr, "FAILED: %s\n", cases[i].name);
    }
    return failed || !ran;
}
