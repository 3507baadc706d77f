/* Runs the grades in order, and stops at the first thing that is wrong. */

#define _GNU_SOURCE
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "self-test.h"

cl_int error;
cl_device_id device;
cl_ulong memory_bytes;
cl_context context;
cl_command_queue queue;
const char *volatile driver_call;

static const char *grade, *step_name, *step_help;

void step(const char *what, const char *help) {
    step_name = what, step_help = help;
    alarm(STEP_SECONDS);
}

void fail(const char *format, ...) {
    char problem[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "error: %s: %s: %s\n  help: %s\n", grade, step_name, problem, step_help);
    _exit(1);
}

void expect_success(cl_int status, const char *call) {
    if (status != CL_SUCCESS)
        fail("%.*s gave the error %d", (int)strcspn(call, "("), call, status);
}

static void on_signal(int number) {
    const char *what = number == SIGALRM ? "it hangs" : "it crashed";
    if (driver_call)
        fail("%s in the driver's `%s`", what, driver_call);
    fail("%s", what);
}

static void check_presence(void) {
#ifdef DRIVER
    watch_driver();
#endif
    step("finding the device", "`probe` must return CLBAKE_OK");
    cl_platform_id platform;
    CALL(clGetPlatformIDs(1, &platform, NULL));
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL) != CL_SUCCESS)
        fail("it is not listed");
    step("its memory", "set `global-memory-bytes` in `[limits]`, or `memory_bytes` in `probe`");
    CALL(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory_bytes, &memory_bytes, NULL));
    if (memory_bytes < 32768)
        fail("it reports %llu bytes, and this test needs 32768", (unsigned long long)memory_bytes);
    for (int round = 0; round < 2; round++) {
        step(round ? "opening it again" : "opening it", "look at `open` and `close`");
        if (context)
            CALL(clReleaseContext(context));
        MADE(, context, clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    }
    MADE(, queue, clCreateCommandQueue(context, device, 0, &error));
}

int main(void) {
    static const struct { const char *name; void (*check)(void); } grades[] = {
        {"presence", check_presence},
#ifdef DRIVER
        {"copies", check_copies},
#endif
        {"launch", check_launch},     {"ids", check_ids},         {"arguments", check_arguments},
        {"barriers", check_barriers}, {"atomics", check_atomics}, {"maths", check_maths},
        {"printf", check_printing},   {"sizes", check_sizes},
#ifdef DRIVER
        {"heap", check_heap},
#endif
    };
    const int signals[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < COUNT(signals); i++)
        signal(signals[i], on_signal);
    for (size_t i = 0; i < COUNT(grades); i++) {
        grade = grades[i].name;
        grades[i].check();
        printf("ok  %s\n", grade);
        fflush(stdout);
    }
    grade = "ending";
    step("closing it", "look at `close`");
    CALL(clReleaseCommandQueue(queue));
    CALL(clReleaseContext(context));
    return 0;
}
