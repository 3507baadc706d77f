/* Runs under a filter that kills the process for any system call that the docs do not list.
 * `listed.h` has a macro for each row of their table. */

#include "check.h"
#include "listed.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define ANSWER(call, answer) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, answer),
#define ALLOW(call) ANSWER(call, SECCOMP_RET_ALLOW)
#define REFUSE(call) ANSWER(call, SECCOMP_RET_ERRNO | EPERM)
#define CONFINE(rules) do { \
    struct sock_filter filter[] = { \
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)), \
        rules ALLOW(exit_group) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)}; \
    OK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); \
    OK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, \
               &(struct sock_fprog){COUNT(filter), filter})); \
} while (0)

static void whole_program(void) {
    static int data[1 << 21];
    const char *source = kernel_source();
    open_device();
    CHECK(INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE) > sizeof data);
    cl_program program = new_program(source);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "add", &error));
    cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    for (int round = 1; round <= 8; round++) {
        cl_event event;
        cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data >> round % 4, data, &error));
        ARG(kernel, 0, buffer);
        ARG(kernel, 1, 1);
        OK(clEnqueueNDRangeKernel(timed, kernel, 1, NULL, SIZES(COUNT(data) >> round % 4), NULL, 0, NULL, &event));
        OK(clFlush(timed));
        while (round % 2 && status_of(event) != CL_COMPLETE) {}
        OK(clEnqueueReadBuffer(timed, buffer, CL_TRUE, 0, sizeof data >> round % 4, data, NO_EVENTS));
        EQUAL(round, data[7]);
        OK(clReleaseMemObject(buffer));
    }
}

BARE_CASE(from_the_first_call) {
    kernel_source();
    CONFINE(MEMORY(ALLOW) WORK(ALLOW) PLACING(ALLOW) STARTING(ALLOW) FILES(REFUSE));
    whole_program();
}

BARE_CASE(with_no_workers) {
    kernel_source();
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = 0}));
    CONFINE(MEMORY(ALLOW) WORK(ALLOW));
    static int data[1 << 20];
    open_device();
    cl_program program = new_program(kernel_source());
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "add", &error));
    ARG(kernel, 0, wrap(data, sizeof data));
    ARG(kernel, 1, 5);
    OK(launch(queue, kernel, COUNT(data)));
    OK(clFinish(queue));
    EQUAL(5, data[COUNT(data) - 1]);
}

BARE_CASE(where_no_thread_may_start) {
    kernel_source();
    CONFINE(MEMORY(ALLOW) WORK(ALLOW) PLACING(REFUSE) STARTING(REFUSE) FILES(REFUSE));
    whole_program();
}

static void unlisted_call(void) {
    CONFINE(MEMORY(ALLOW) WORK(ALLOW));
    getppid();
}

BARE_CASE(the_filter_bites) {
    CHECK(!passes_in_child(unlisted_call, 0));
}
