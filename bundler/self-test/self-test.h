/* The self-test of `clbake check-device`. Each grade needs only what the ones before it have shown. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CALL(call) expect_success(call, #call)
/* For calls whose last argument is &error. */
#define MADE(type, variable, call) type variable = call; expect_success(error, #call)

extern cl_int error;
extern cl_device_id device;
extern cl_ulong memory_bytes;
extern cl_context context;
extern cl_command_queue queue;
/* The driver's function that is running, or NULL. */
extern const char *volatile driver_call;

/* Names what is tried next, and where to look if it fails. */
void step(const char *what, const char *help);
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
void expect_success(cl_int status, const char *call);

void watch_driver(void);
void check_copies(void);
void check_heap(void);

void check_launch(void);
void check_ids(void);
void check_arguments(void);
void check_barriers(void);
void check_atomics(void);
void check_maths(void);
void check_printing(void);
void check_sizes(void);
void launch_often(void);
