/* The worker pool and the event graph under many schedules, which SCHEDULES and FIRST_SEED choose.
 * A lost wake-up shows as a deadlock, since waits here never poll. */

#include "../e2e/tests/runtime/check.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>

enum { ITEMS = 1 << 14 };

void run_scheduled(void (*scenario)(void), uint64_t seed);

static void (*scenario)(void);
static uint64_t seed;

static void to_the_end(void) {
    open_device();
    scenario();
    _exit(0);
}

static void one_schedule(void) { run_scheduled(to_the_end, seed); }

static void explore(void (*chosen)(void)) {
    uint64_t first = atol(getenv("FIRST_SEED") ?: "0"), count = atol(getenv("SCHEDULES") ?: "1000");
    scenario = chosen;
    kernel_source();
    for (seed = first; seed < first + count; seed++)
        if (!passes_in_child(one_schedule, 0))
            fprintf(stderr, "FIRST_SEED=%lu SCHEDULES=1 repeats it\n", seed), exit(1);
}

#define SCENARIO(name) \
    static void name##_once(void); \
    BARE_CASE(name) { explore(name##_once); } \
    static void name##_once(void)

static int signals;

static void signal_once(void) {
    signals++;
    syscall(SYS_futex, &signals, FUTEX_WAKE_PRIVATE, INT32_MAX);
}

static void await_signals(int count) {
    for (int seen; (seen = signals) < count;)
        syscall(SYS_futex, &signals, FUTEX_WAIT_PRIVATE, seen);
}

static void on_event(cl_event event, cl_int status, void *data) { signal_once(); }

static cl_event append(cl_command_queue on, cl_mem buffer, cl_uint digit, cl_uint count, const cl_event *after) {
    cl_event event;
    cl_kernel kernel = new_kernel("append");
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, digit);
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, SIZES(ITEMS), NULL, count, after, &event));
    OK(clReleaseKernel(kernel));
    return event;
}

static void all_are(cl_uint expected, const cl_uint *data) {
    for (size_t i = 0; i < ITEMS; i++)
        EQUAL(expected, data[i]);
}

SCENARIO(shared_launches_run_each_item_once_and_in_order) {
    static cl_uint data[ITEMS];
    cl_mem buffer = wrap(data, sizeof data);
    for (cl_uint digit = 1; digit <= 3; digit++)
        OK(clReleaseEvent(append(queue, buffer, digit, 0, NULL)));
    OK(clFinish(queue));
    all_are((31 + 2) * 31 + 3, data);
}

SCENARIO(flushed_commands_end_with_no_further_call) {
    static cl_uint data[ITEMS];
    cl_mem buffer = wrap(data, sizeof data);
    if (seed % 3)
        OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = seed % 3}));
    for (int round = 1; round <= 3; round++) {
        OK(clSetEventCallback(append(queue, buffer, 1, 0, NULL), CL_COMPLETE, on_event, NULL));
        await_signals(round);
    }
    all_are((31 + 1) * 31 + 1, data);
}

static void *launch_and_wait(void *on) {
    cl_uint *data = calloc(ITEMS, sizeof *data);
    cl_mem buffer = wrap(data, ITEMS * sizeof *data);
    cl_event first = append(on, buffer, 1, 0, NULL), second = append(on, buffer, 2, 1, &first);
    OK(seed % 2 ? clWaitForEvents(1, &second) : clFinish(on));
    all_are(31 + 2, data);
    signal_once();
    return NULL;
}

SCENARIO(waiting_threads_share_queues) {
    pthread_t thread;
    cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (int i = 0; i < 3; i++)
        OK(pthread_create(&thread, NULL, launch_and_wait, seed / 2 % 4 > i ? unordered : queue));
    await_signals(3);
}

static void *end_gate(void *gate) {
    OK(clSetUserEventStatus(gate, seed % 2 ? CL_COMPLETE : -1));
    return NULL;
}

SCENARIO(a_user_event_releases_or_dooms_two_queues) {
    static cl_uint data[ITEMS];
    pthread_t thread;
    cl_mem buffer = wrap(data, sizeof data);
    cl_event gate = MADE(clCreateUserEvent(context, &error));
    OK(pthread_create(&thread, NULL, end_gate, gate));
    cl_event first = append(queue, buffer, 1, 1, &gate), second = append(new_queue(0), buffer, 2, 1, &first);
    OK(clSetEventCallback(first, CL_COMPLETE, on_event, NULL));
    OK(clReleaseEvent(first));
    EQUAL(seed % 2 ? CL_SUCCESS : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &second));
    await_signals(1);
    all_are(seed % 2 ? 31 + 2 : 0, data);
}
