/* Workers, the application's own threads, fork and exit. */

#include "check.h"

#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

static cl_int use_workers(int workers) {
    clbake_config config = CLBAKE_CONFIG_INIT;
    config.workers = workers;
    return clbake_configure(&config);
}

/* The ids of the threads other than the main one. */
static int other_threads(pid_t *ids) {
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks));)
        if (atoi(task->d_name) > 0 && atoi(task->d_name) != getpid())
            ids[count++] = atoi(task->d_name);
    closedir(tasks);
    return count;
}

/* Enqueues work-groups that end only once `*arrived`, which each raises by 1, reaches `expected`. */
static cl_event meet(cl_command_queue on, volatile int *arrived, size_t groups, int expected) {
    cl_event event;
    cl_kernel kernel = new_kernel("meet");
    ARG(kernel, 0, wrap(arrived, sizeof *arrived));
    ARG(kernel, 1, expected);
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &groups, SIZES(1), 0, NULL, &event));
    return event;
}

static int compute_units(void) { return INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS); }

static void add_and_check(cl_context within, size_t items, int rounds) {
    cl_command_queue own = MADE(clCreateCommandQueue(within, device, 0, &error));
    cl_kernel kernel = new_kernel("add");
    int *data = calloc(items, sizeof *data);
    ARG(kernel, 0, wrap(data, items * sizeof *data));
    ARG(kernel, 1, 1);
    for (int round = 1; round <= rounds; round++) {
        OK(launch(own, kernel, items));
        if (round % 3 == 0 || round == rounds) {
            OK(clFinish(own));
            EQUAL(round, data[below(items)]);
        }
    }
}

static void run_in_threads(int count, void *(*body)(void *)) {
    pthread_t threads[16];
    for (intptr_t i = 0; i < count; i++)
        OK(pthread_create(&threads[i], NULL, body, (void *)i));
    while (count)
        OK(pthread_join(threads[--count], NULL));
}

CASE(a_small_blocking_launch_starts_no_thread) {
    pid_t ids[256];
    add_and_check(context, 1, 1);
    EQUAL(0, other_threads(ids));
}

CASE(every_core_works_whether_or_not_the_host_waits) {
    static volatile int arrived[2];
    meet(queue, &arrived[0], compute_units(), compute_units());
    OK(clFinish(queue));
    meet(queue, &arrived[1], compute_units(), compute_units());
    OK(clFlush(queue));
    EVENTUALLY(arrived[1] == compute_units());
}

CASE(the_waiting_thread_works_beside_every_configured_worker) {
    static volatile int arrived;
    pid_t ids[256];
    OK(use_workers(7));
    EQUAL(7, other_threads(ids));
    meet(queue, &arrived, 8, 8);
    OK(clFinish(queue));
    EQUAL(8, arrived);
}

CASE(a_waiting_thread_runs_nothing_else) {
    static volatile int arrived;
    OK(use_workers(0));
    meet(new_queue(0), &arrived, 1, 2);
    add_and_check(context, 1000, 3);
    EQUAL(0, arrived);
}

CASE(a_long_kernel_blocks_neither_its_enqueue_nor_another_queue) {
    static volatile int arrived;
    meet(queue, &arrived, 1, 2);
    OK(clFlush(queue));
    EVENTUALLY(arrived == 1);
    add_and_check(context, 1 << 20, 6);
    arrived = 2;
    OK(clFinish(queue));
}

CASE(with_no_workers_a_poll_does_a_bounded_amount) {
    static volatile int arrived;
    pid_t ids[256];
    OK(use_workers(0));
    cl_event event = meet(queue, &arrived, 10, 0);
    meet(queue, &arrived, 10, 0);
    OK(clFlush(queue));
    EQUAL(1, clbake_poll(4));
    EQUAL(4, arrived);
    EQUAL(CL_RUNNING, status_of(event));
    EQUAL(1, clbake_poll(9));
    EQUAL(13, arrived);
    EQUAL(CL_COMPLETE, status_of(event));
    OK(clFinish(queue));
    EQUAL(20, arrived);
    EQUAL(0, clbake_poll(1));
    EQUAL(0, other_threads(ids));
}

CASE(configuration_is_checked_and_pins_workers) {
    clbake_config config = CLBAKE_CONFIG_INIT;
    int cpu = sched_getcpu(), absent = 1023;
    pid_t ids[256];
    cpu_set_t set;
    EQUAL(CL_INVALID_VALUE, use_workers(-2));
    EQUAL(CL_INVALID_VALUE, use_workers(256));
    EQUAL(CL_INVALID_VALUE, clbake_configure(&(clbake_config){0}));
    config.workers = 2, config.cpus = &cpu, config.cpu_count = 1;
    OK(clbake_configure(&config));
    config.cpus = &absent;
    EQUAL(CL_INVALID_OPERATION, clbake_configure(&config));
    EQUAL(2, other_threads(ids));
    OK(sched_getaffinity(ids[1], sizeof set, &set));
    CHECK(CPU_COUNT(&set) == 1 && CPU_ISSET(cpu, &set));
    add_and_check(context, 1 << 20, 6);
}

static void *first_use_from_a_confined_thread(void *unused) {
    cpu_set_t one = {0};
    CPU_SET(sched_getcpu(), &one);
    OK(sched_setaffinity(0, sizeof one, &one));
    OK(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}));
    open_device();
    OK(clbake_configure(NULL));
    return NULL;
}

BARE_CASE(workers_inherit_nothing_from_the_first_thread) {
    cpu_set_t process, set;
    pid_t ids[256];
    run_in_threads(1, first_use_from_a_confined_thread);
    OK(sched_getaffinity(0, sizeof process, &process));
    EQUAL(CPU_COUNT(&process), compute_units());
    EVENTUALLY(other_threads(ids) == compute_units());
    for (int i = 0; i < compute_units(); i++) {
        OK(sched_getaffinity(ids[i], sizeof set, &set));
        CHECK(CPU_EQUAL(&process, &set));
        EQUAL(SCHED_OTHER, sched_getscheduler(ids[i]));
    }
}

CASE(workers_take_no_signals) {
    sigset_t set;
    int taken;
    OK(use_workers(2));
    sigemptyset(&set), sigaddset(&set, SIGUSR1);
    OK(pthread_sigmask(SIG_BLOCK, &set, NULL));
    OK(kill(getpid(), SIGUSR1));
    usleep(20000);
    OK(sigwait(&set, &taken));
}

static long others_switches_and_time(void) {
    struct rusage all, own;
    getrusage(RUSAGE_THREAD, &own), getrusage(RUSAGE_SELF, &all);
    return all.ru_nvcsw + all.ru_nivcsw - own.ru_nvcsw - own.ru_nivcsw +
           (all.ru_utime.tv_usec + all.ru_stime.tv_usec - own.ru_utime.tv_usec - own.ru_stime.tv_usec) / 1000;
}

CASE(idle_workers_come_to_a_full_stop) {
    add_and_check(context, 1 << 20, 30);
    for (long before = -1, now; before != (now = others_switches_and_time()); before = now)
        usleep(200000);
}

static void *first_use(void *index) {
    cl_device_id own;
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &own, NULL));
    cl_device_id none = NULL;
    CHECK(__atomic_compare_exchange_n(&device, &none, own, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) || none == own);
    return NULL;
}

static void *launch_often(void *index) {
    add_and_check(context, (size_t)1 << 3 * (intptr_t)index % 19, 600);
    return NULL;
}

BARE_CASE(many_threads_start_and_launch_at_once) {
    run_in_threads(8, first_use);
    open_device();
    kernel_source();
    run_in_threads(8, launch_often);
    OK(use_workers(5));
    run_in_threads(8, launch_often);
}

static void *add_on_the_shared_queue(void *kernel) {
    for (int round = 0; round < 2000; round++) {
        OK(launch(queue, kernel, 1 << 14));
        if (below(8) == 0)
            OK(clFinish(queue));
    }
    return NULL;
}

CASE(threads_share_a_queue_and_a_kernel) {
    static int data[1 << 14];
    pthread_t threads[4];
    cl_kernel kernel = new_kernel("add");
    ARG(kernel, 0, wrap(data, sizeof data));
    ARG(kernel, 1, 1);
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&threads[i], NULL, add_on_the_shared_queue, kernel));
    for (int i = 0; i < 4; i++)
        OK(pthread_join(threads[i], NULL));
    OK(clFinish(queue));
    for (size_t i = 0; i < COUNT(data); i++)
        EQUAL(8000, data[i]);
}

static void *run_deep(void *kernel) {
    OK(launch(queue, kernel, 1));
    OK(clFinish(queue));
    return NULL;
}

CASE(a_kernel_needs_none_of_the_callers_stack) {
    int data[] = {5, 0, 11999};
    pthread_attr_t small;
    pthread_t thread;
    cl_kernel kernel = new_kernel("deep");
    OK(use_workers(0));
    ARG(kernel, 0, wrap(data, sizeof data));
    pthread_attr_init(&small), pthread_attr_setstacksize(&small, PTHREAD_STACK_MIN);
    OK(pthread_create(&thread, &small, run_deep, kernel));
    OK(pthread_join(thread, NULL));
    EQUAL(12004, data[1]);
}

CASE(kernels_neither_see_nor_change_the_hosts_float_mode) {
    static float data[1 << 16];
    cl_kernel kernel = new_kernel("multiply");
    for (size_t i = 0; i < COUNT(data); i++)
        data[i] = 0x1.000002p0f;
    ARG(kernel, 0, wrap(data, sizeof data));
    ARG(kernel, 1, data[0]);
    fesetround(FE_UPWARD), feclearexcept(FE_ALL_EXCEPT);
    OK(launch(queue, kernel, COUNT(data)));
    OK(clFinish(queue));
    EQUAL(0, fetestexcept(FE_ALL_EXCEPT));
    for (size_t i = 0; i < COUNT(data); i++)
        CHECK(data[i] == 0x1.000004p0f);
    volatile float probe = 0x1.000002p0f;
    CHECK(probe * probe == 0x1.000006p0f);
}

static cl_event under_way;

static void work_in_child(void) {
    static volatile int arrived;
    EQUAL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &under_way));
    add_and_check(context, 1 << 16, 6);
    meet(queue, &arrived, 1, 1);
    OK(clFlush(queue));
    EVENTUALLY(arrived);
}

static void *launch_for_ever(void *unused) {
    for (;;)
        add_and_check(context, 1 << 16, 3000);
    return NULL;
}

/* The case also exits with a kernel running and a thread in the runtime. */
CASE(a_forked_child_works_whatever_the_parent_was_doing) {
    static volatile int arrived;
    pthread_t busy;
    under_way = meet(queue, &arrived, 1, 2);
    OK(clFlush(queue));
    EVENTUALLY(arrived);
    OK(pthread_create(&busy, NULL, launch_for_ever, NULL));
    for (int round = 0; round < 30; round++)
        CHECK(passes_in_child(work_in_child, 0));
}

static volatile int has_begun;
static cl_event awaited, go_on;

static void *release_after_awaited(void *unused) {
    EVENTUALLY(has_begun);
    OK(clWaitForEvents(1, &awaited));
    OK(clSetUserEventStatus(go_on, CL_COMPLETE));
    return NULL;
}

static void *end_meeting(void *unused) {
    EVENTUALLY(has_begun);
    usleep(100000);
    __atomic_fetch_add(&has_begun, 1, __ATOMIC_SEQ_CST);
    return NULL;
}

CASE(a_sleeping_waiter_gets_its_command_while_another_takes_an_older_one) {
    OK(use_workers(0));
    cl_command_queue loose = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    int data[2], one = 1;
    cl_event all, parts[3] = {meet(loose, &has_begun, 1, 2)};
    OK(clEnqueueFillBuffer(loose, wrap(&data[0], 4), &one, 4, 0, 4, 1, &parts[0], &awaited));
    OK(clEnqueueFillBuffer(loose, wrap(&data[1], 4), &one, 4, 0, 4, 0, NULL, &parts[1]));
    parts[2] = go_on = MADE(clCreateUserEvent(context, &error));
    OK(clEnqueueMarkerWithWaitList(loose, 3, parts, &all));
    pthread_t thread;
    OK(pthread_create(&thread, NULL, release_after_awaited, NULL));
    OK(pthread_create(&thread, NULL, end_meeting, NULL));
    OK(clWaitForEvents(1, &all));
    CHECK(data[0] == 1 && data[1] == 1);
}
