/* The order of commands, user events, callbacks and profiling. */

#include "check.h"

#include <signal.h>

static unsigned digits[4096];
static cl_kernel append;

static cl_event enqueue_digit(cl_command_queue on, unsigned digit, cl_uint waits, const cl_event *list) {
    cl_event event;
    if (!append) {
        append = new_kernel("append");
        ARG(append, 0, wrap(digits, sizeof digits));
    }
    ARG(append, 1, digit);
    OK(clEnqueueNDRangeKernel(on, append, 1, NULL, SIZES(COUNT(digits)), NULL, waits, waits ? list : NULL, &event));
    return event;
}

static cl_event new_gate(void) { return MADE(clCreateUserEvent(context, &error)); }

CASE(a_user_event_holds_back_its_queue_and_no_other) {
    cl_event gate = new_gate(), held = enqueue_digit(queue, 2, 1, &gate);
    cl_event behind = enqueue_digit(queue, 3, 0, NULL), free_to_go = enqueue_digit(new_queue(0), 1, 0, NULL);
    OK(clWaitForEvents(1, &free_to_go));
    EQUAL(CL_QUEUED, status_of(held));
    EQUAL(CL_INVALID_VALUE, clSetUserEventStatus(gate, CL_RUNNING));
    EQUAL(CL_INVALID_EVENT, clSetUserEventStatus(held, CL_COMPLETE));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EQUAL(CL_INVALID_OPERATION, clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, &behind));
    EQUAL((1 * 31 + 2) * 31 + 3, digits[0]);
}

CASE(failure_spreads_through_wait_lists) {
    cl_event gate = new_gate(), first = enqueue_digit(queue, 1, 1, &gate), second = enqueue_digit(queue, 2, 1, &first);
    OK(clSetUserEventStatus(gate, -7));
    CHECK(status_of(first) < 0 && status_of(second) < 0);
    EQUAL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &second));
    EQUAL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
          clEnqueueReadBuffer(queue, wrap(digits, 4), CL_TRUE, 0, 4, &error, 1, &gate, NULL));
    enqueue_digit(queue, 5, 0, NULL);
    OK(clFinish(queue));
    EQUAL(5, digits[0]);
}

CASE(out_of_order_a_barrier_holds_later_commands_and_a_marker_does_not) {
    cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = new_gate(), marker;
    enqueue_digit(unordered, 2, 1, &gate);
    OK(clEnqueueMarker(unordered, &marker));
    cl_event overtaking = enqueue_digit(unordered, 1, 0, NULL);
    OK(clEnqueueBarrier(unordered));
    cl_event last = enqueue_digit(unordered, 3, 0, NULL);
    OK(clWaitForEvents(1, &overtaking));
    EQUAL(CL_QUEUED, status_of(marker));
    EQUAL(CL_QUEUED, status_of(last));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(unordered));
    EQUAL(CL_COMPLETE, status_of(marker));
    EQUAL((1 * 31 + 2) * 31 + 3, digits[0]);
}

CASE(a_long_chain_across_queues_keeps_its_order) {
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = 3}));
    cl_command_queue queues[] = {queue, new_queue(0), new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    cl_event gate = new_gate(), last = gate;
    unsigned expected = 0;
    OK(clRetainEvent(gate));
    for (unsigned digit = 0; digit < 40000; digit++) {
        cl_event next = enqueue_digit(queues[below(3)], digit, 1, &last);
        OK(clReleaseEvent(last));
        last = next, expected = expected * 31 + digit;
        if (digit == 20000)
            OK(clSetUserEventStatus(gate, CL_COMPLETE));
        if (digit > 30000 && below(20) == 0)
            OK(below(2) ? clFlush(queue) : clFinish(queues[below(3)]));
    }
    OK(clWaitForEvents(1, &last));
    for (size_t i = 0; i < COUNT(digits); i++)
        EQUAL(expected, digits[i]);
}

static atomic_int stages;

static void note_stage(cl_event event, cl_int status, void *trigger) {
    EQUAL((intptr_t)trigger, status);
    CHECK(status_of(event) <= status);
    stages += 1;
}

CASE(callbacks_come_with_no_flush_and_after_release) {
    cl_event gate = new_gate(), event = enqueue_digit(queue, 1, 1, &gate), doomed = new_gate();
    for (intptr_t trigger = CL_COMPLETE; trigger <= CL_SUBMITTED; trigger++)
        OK(clSetEventCallback(event, trigger, note_stage, (void *)trigger));
    EQUAL(CL_INVALID_VALUE, clSetEventCallback(event, CL_QUEUED, note_stage, NULL));
    OK(clReleaseEvent(event));
    EQUAL(0, stages);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    EVENTUALLY(stages == 3);
    OK(clSetEventCallback(gate, CL_COMPLETE, note_stage, NULL));
    OK(clSetEventCallback(doomed, CL_COMPLETE, note_stage, (void *)-7));
    OK(clSetUserEventStatus(doomed, -7));
    EQUAL(5, stages);
}

static void open_gate(cl_event event, cl_int status, void *gate) { OK(clSetUserEventStatus(gate, CL_COMPLETE)); }

CASE(a_callback_may_release_the_command_that_is_awaited) {
    cl_event gate = new_gate();
    enqueue_digit(queue, 2, 1, &gate);
    OK(clSetEventCallback(enqueue_digit(new_queue(0), 1, 0, NULL), CL_COMPLETE, open_gate, gate));
    OK(clFinish(queue));
    EQUAL(1 * 31 + 2, digits[0]);
}

CASE(flushing_polling_and_releasing_a_queue_each_start_its_commands) {
    volatile unsigned *seen = digits + COUNT(digits) - 1;
    enqueue_digit(queue, 0, 0, NULL);
    OK(clFinish(queue));
    for (unsigned round = 1; round < 600; round++) {
        cl_command_queue own = new_queue(0);
        *seen = 0;
        cl_event event = enqueue_digit(own, round, 0, NULL);
        if (round % 3 == 0)
            EVENTUALLY(status_of(event) == CL_COMPLETE);
        else
            OK(round % 3 == 1 ? clFlush(own) : clReleaseCommandQueue(own));
        EVENTUALLY(*seen == round);
        OK(clWaitForEvents(1, &event));
        usleep(below(400));
    }
}

static volatile int stalls;

static void stall(int signal) {
    usleep(100);
    if (++stalls < 3000)
        ualarm(5 + stalls % 20, 0);
    else
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = SIG_DFL}, NULL), alarm(60);
}

/* Stalling the host at random instructions lets a worker into every gap between two of its steps. */
CASE(no_wake_up_is_lost_wherever_the_host_stalls) {
    static unsigned count;
    unsigned launches = 0;
    cl_kernel add = new_kernel("add");
    ARG(add, 0, wrap(&count, sizeof count));
    ARG(add, 1, 1);
    OK(sigaction(SIGALRM, &(struct sigaction){.sa_handler = stall}, NULL));
    for (ualarm(5, 0); stalls < 3000; EQUAL(++launches, count)) {
        OK(launch(queue, add, 1));
        OK(clFlush(queue));
        OK(clFinish(queue));
    }
}

CASE(profiling_times_rise_on_the_host_clock) {
    cl_command_queue profiled = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_ulong previous, after;
    OK(clGetHostTimer(device, &previous));
    cl_event gate = new_gate(), timed = enqueue_digit(profiled, 1, 1, &gate), plain = enqueue_digit(queue, 1, 1, &timed);
    EQUAL(CL_PROFILING_INFO_NOT_AVAILABLE, clGetEventProfilingInfo(timed, CL_PROFILING_COMMAND_END, 8, &after, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    EQUAL(CL_PROFILING_INFO_NOT_AVAILABLE, clGetEventProfilingInfo(plain, CL_PROFILING_COMMAND_END, 8, &after, NULL));
    OK(clGetHostTimer(device, &after));
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name <= CL_PROFILING_COMMAND_COMPLETE; name++) {
        cl_ulong time = INFO(cl_ulong, clGetEventProfilingInfo, timed, name);
        CHECK(previous <= time && time <= after);
        previous = time;
    }
}
