/* Long and crowded lives: many threads on shared contexts, and memory that must stay flat. */

#include "check.h"

#include <malloc.h>
#include <pthread.h>

enum { THREADS = 16, CONTEXTS = 2, ITEMS = 1 << 12 };

static cl_context contexts[CONTEXTS];
static cl_command_queue shared_queues[CONTEXTS];
static atomic_long rounds;

/* A program, a kernel, a buffer and two commands, from creation to release. */
static void one_round(cl_context within, cl_command_queue on, size_t items) {
    const char *source = kernel_source();
    int data[ITEMS] = {0}, amount = below(1000);
    cl_event added;
    cl_program program = MADE(clCreateProgramWithSource(within, 1, &source, NULL, &error));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    cl_kernel kernel = MADE(clCreateKernel(program, "add", &error));
    cl_mem buffer = MADE(clCreateBuffer(within, CL_MEM_COPY_HOST_PTR, items * sizeof *data, data, &error));
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, amount);
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, 0, NULL, &added));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    if (amount % 2)
        OK(clFlush(on));
    OK(clEnqueueReadBuffer(on, buffer, CL_TRUE, 0, items * sizeof *data, data, 1, &added, NULL));
    EQUAL(amount, data[below(items)]);
    OK(clReleaseEvent(added));
    OK(clReleaseMemObject(buffer));
}

static void *rounds_for_ever(void *index) {
    size_t which = (size_t)index % CONTEXTS;
    cl_command_queue own = MADE(clCreateCommandQueue(contexts[which], device, 0, &error));
    for (;; rounds++)
        one_round(contexts[which], below(2) ? own : shared_queues[which], 1 + below(ITEMS));
    return NULL;
}

static void start_crowd(void) {
    pthread_t thread;
    kernel_source();
    for (int i = 0; i < CONTEXTS; i++) {
        contexts[i] = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
        shared_queues[i] = MADE(clCreateCommandQueue(contexts[i], device, i * CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, &error));
    }
    for (size_t i = 0; i < THREADS; i++)
        OK(pthread_create(&thread, NULL, rounds_for_ever, (void *)i));
}

static void a_round_of_its_own(void) {
    one_round(contexts[0], MADE(clCreateCommandQueue(contexts[0], device, 0, &error)), ITEMS);
}

CASE(sixteen_threads_share_contexts_while_another_forks) {
    start_crowd();
    for (int forks = 0; forks < 10; forks++) {
        EVENTUALLY(rounds > 1000 * forks);
        CHECK(passes_in_child(a_round_of_its_own, 0));
    }
}

static long rounds_before_exit;

static void exit_amid_the_crowd(void) {
    start_crowd();
    EVENTUALLY(rounds >= rounds_before_exit);
}

BARE_CASE(exit_comes_at_any_moment) {
    for (rounds_before_exit = 0; rounds_before_exit < 200; rounds_before_exit += 20)
        CHECK(passes_in_child(exit_amid_the_crowd, 1));
}

/* What the C library has handed out, and what is mapped beside its heap. */
static void measure_memory(long *heap_bytes, long *mapped_pages) {
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fscanf(file, "%ld", mapped_pages) == 1);
    fclose(file);
    *heap_bytes = mallinfo2().uordblks;
}

/* A leak of one byte a step would be over the allowance. */
static void stays_flat(const char *what, long steps, void (*step)(long)) {
    enum { ALLOWED_BYTES = 64 << 10, ALLOWED_PAGES = 1024 };
    long heap[2], pages[2];
    mallopt(M_ARENA_MAX, 1);
    OK(clbake_configure(NULL));
    for (int part = 0; part < 2; part++) {
        for (long i = 0; i < (part ? steps : 5000); i++)
            step(i);
        OK(clFinish(queue));
        measure_memory(&heap[part], &pages[part]);
    }
    printf("%ld %s: %+ld bytes of heap, %+ld pages\n", steps, what, heap[1] - heap[0], pages[1] - pages[0]);
    CHECK(heap[1] - heap[0] < ALLOWED_BYTES && pages[1] - pages[0] < ALLOWED_PAGES);
}

static cl_kernel counter;

static void launch_once(long step) {
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, counter, 1, NULL, SIZES(1), NULL, 0, NULL, step % 4 ? NULL : &event));
    if (step % 4 == 0)
        OK(clReleaseEvent(event));
    if (step % 1000 == 999)
        OK(clFlush(queue));
    if (step % 64 == 63)
        OK(clFinish(queue));
}

CASE(ten_million_launches_leave_memory_flat) {
    static int count;
    counter = new_kernel("add");
    ARG(counter, 0, wrap(&count, sizeof count));
    ARG(counter, 1, 1);
    stays_flat("launches", 10000000, launch_once);
    EQUAL(10005000, count);
}

static void live_once(long step) {
    cl_context own = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    cl_command_queue on = MADE(clCreateCommandQueue(own, device, 0, &error));
    one_round(own, on, 16);
    OK(clReleaseCommandQueue(on));
    OK(clReleaseContext(own));
}

CASE(a_hundred_thousand_contexts_leave_memory_flat) {
    stays_flat("context lifetimes", 100000, live_once);
}
