/* The runtime's side of the driver interface, on the toy device and the CPU in one context. The test
 * stands between the runtime and the driver, to count calls and to make them fail. */

#include <clbake_driver.h>
#include <pthread.h>

#include "../runtime/check.h"

extern const clbake_driver __real_clbake_driver_toy;
clbake_driver __wrap_clbake_driver_toy;
#define real __real_clbake_driver_toy
#define spy __wrap_clbake_driver_toy

static atomic_long written, fetched, loads, opens, closes, waits, last_group_size;
/* What the next call of a function returns in place of the driver. */
static atomic_int next_probe, next_open, next_wait, next_read, next_write;
/* While it is set, no launch ends. */
static atomic_int is_held;

#define UNLESS(fault, call) (atomic_exchange(&fault, 0) ?: call)
static int spy_probe(clbake_device *own) {
    own->report(own, "a word from probe");
    return UNLESS(next_probe, real.probe(own));
}
static int spy_open(clbake_device *own) {
    opens++;
    return UNLESS(next_open, real.open(own));
}
static void spy_close(clbake_device *own) {
    closes++;
    real.close(own);
}
static int spy_write(clbake_device *own, uint64_t to, const void *from, size_t bytes) {
    written += bytes;
    return UNLESS(next_write, real.write(own, to, from, bytes));
}
static int spy_read(clbake_device *own, void *to, uint64_t from, size_t bytes) {
    fetched += bytes;
    return UNLESS(next_read, real.read(own, to, from, bytes));
}
static int spy_load(clbake_device *own, const void *image, size_t bytes, uint64_t *code) {
    int status = real.load(own, image, bytes, code);
    EQUAL(0, (uintptr_t)image % 16);
    loads += status == CLBAKE_OK;
    return status;
}
static int spy_launch(clbake_device *own, const clbake_launch *launch) {
    last_group_size = launch->local_size[0];
    return real.launch(own, launch);
}
static int spy_wait(clbake_device *own, uint64_t timeout_ns, uint64_t *busy_ns) {
    waits++;
    return is_held ? (usleep(timeout_ns / 1000), CLBAKE_RUNNING) : UNLESS(next_wait, real.wait(own, timeout_ns, busy_ns));
}

__attribute__((constructor)) static void stand_between(void) {
    spy = real;
    spy.probe = spy_probe, spy.open = spy_open, spy.close = spy_close, spy.write = spy_write;
    spy.read = spy_read, spy.load = spy_load, spy.launch = spy_launch, spy.wait = spy_wait;
}

enum { ITEMS = 256, BYTES = 4 * ITEMS };
static cl_command_queue cpu, toy;

static void open_both(cl_command_queue_properties properties) {
    cl_device_id devices[2];
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_CPU, 1, &devices[0], NULL));
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ACCELERATOR, 1, &devices[1], NULL));
    context = MADE(clCreateContext(NULL, 2, devices, NULL, NULL, &error));
    device = devices[0], cpu = new_queue(properties);
    device = devices[1], toy = new_queue(properties);
}

/* Element i holds i. */
static cl_mem counting(size_t bytes) {
    int *values = malloc(bytes);
    for (size_t i = 0; i < bytes / 4; i++)
        values[i] = i;
    cl_mem buffer = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &error));
    free(values);
    return buffer;
}

static cl_event start(cl_command_queue on, cl_kernel kernel, size_t items, cl_event after) {
    cl_event event;
    OK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, after != NULL, after ? &after : NULL, &event));
    OK(clReleaseKernel(kernel));
    return event;
}

static cl_kernel adder(cl_mem buffer, int amount) {
    cl_kernel kernel = new_kernel("add");
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, amount);
    return kernel;
}

static cl_int outcome(cl_event event) {
    clWaitForEvents(1, &event);
    cl_int status = status_of(event);
    OK(clReleaseEvent(event));
    return status;
}

static cl_int add(cl_command_queue on, cl_mem buffer, int amount, size_t items) {
    return outcome(start(on, adder(buffer, amount), items, NULL));
}

static cl_int try_read(cl_mem buffer, size_t index, int *value) {
    return clEnqueueReadBuffer(cpu, buffer, CL_TRUE, 4 * index, 4, value, NO_EVENTS);
}

static int at(cl_mem buffer, size_t index) {
    int value;
    OK(try_read(buffer, index, &value));
    return value;
}

#define IS_LOST(buffer, index) EQUAL(CL_OUT_OF_RESOURCES, try_read(buffer, index, &(int){0}))
#define MOVED(to_device, from_device) (EQUAL(to_device, atomic_exchange(&written, 0)), EQUAL(from_device, atomic_exchange(&fetched, 0)))

BARE_CASE(answers_come_from_the_device_file_and_from_probe) {
    open_both(0);
    CHECK(!strcmp(TEXT(clGetDeviceInfo, device, CL_DEVICE_NAME), "toy"));
    EQUAL(64, INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
    EQUAL(0x1000000 - 0x192000, INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE));
    EQUAL(CL_FALSE, INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_HOST_UNIFIED_MEMORY));
    EQUAL(CL_FALSE, INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_IMAGE_SUPPORT));
    EQUAL(CL_LOCAL, INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_TYPE));
    EQUAL(CL_KERNEL_ARG_ADDRESS_CONSTANT, INFO(cl_uint, clGetKernelArgInfo, new_kernel("chatter"), 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
}

BARE_CASE(bytes_move_only_where_they_are_stale) {
    open_both(0);
    cl_mem a = counting(BYTES), out = MADE(clCreateBuffer(context, 0, BYTES, NULL, &error));
    for (int round = 0; round < 2; round++) {
        cl_kernel sum = new_kernel("sum");
        ARG(sum, 0, out), ARG(sum, 1, a), ARG(sum, 2, a);
        OK(outcome(start(toy, sum, ITEMS, NULL)));
        MOVED(round ? 0 : BYTES, 0);
    }
    EQUAL(1, loads);
    EQUAL(9, at(a, 9));
    MOVED(0, 0);
    EQUAL(18, at(out, 9));
    EQUAL(18, at(out, 9));
    MOVED(0, 4);
    OK(add(cpu, out, 1, ITEMS));
    MOVED(0, BYTES - 4);
    OK(add(toy, out, 1, ITEMS));
    MOVED(BYTES, 0);
    OK(clEnqueueWriteBuffer(toy, out, CL_TRUE, 8, 4, &(int){50}, NO_EVENTS));
    MOVED(4, 0);
    OK(add(toy, out, 1, ITEMS));
    OK(clEnqueueCopyBuffer(toy, out, a, 0, 0, BYTES, NO_EVENTS));
    OK(clFinish(toy));
    MOVED(0, 0);
    EQUAL(51, at(a, 2));
    EQUAL(9, at(a, 3));
}

BARE_CASE(threads_past_a_prime_range_do_nothing) {
    open_both(0);
    cl_mem data = counting(BYTES);
    OK(clEnqueueNDRangeKernel(toy, adder(data, 1000), 1, SIZES(3), SIZES(241), NULL, NO_EVENTS));
    OK(clFinish(toy));
    EQUAL(64, last_group_size);
    for (int i = 0; i < ITEMS; i++)
        EQUAL(i + (i >= 3 && i < 244 ? 1000 : 0), at(data, i));
    OK(clEnqueueNDRangeKernel(toy, adder(data, 1), 1, NULL, SIZES(21), SIZES(7), NO_EVENTS));
    OK(clFinish(toy));
    EQUAL(7, last_group_size);
    cl_kernel sizes = new_kernel("sizes");
    ARG(sizes, 0, data);
    OK(outcome(start(toy, sizes, 241, NULL)));
    EQUAL(1, at(data, 240));
}

BARE_CASE(maps_and_migrations_move_bytes) {
    open_both(0);
    cl_mem data = counting(BYTES);
    OK(clEnqueueMigrateMemObjects(toy, 1, &data, 0, NO_EVENTS));
    OK(clFinish(toy));
    MOVED(BYTES, 0);
    OK(add(toy, data, 1, ITEMS));
    int *part = MADE(clEnqueueMapBuffer(toy, data, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 40, 8, NO_EVENTS, &error));
    MOVED(0, 8);
    EQUAL(12, part[1]);
    part[1] = 100;
    OK(clEnqueueUnmapMemObject(toy, data, part, NO_EVENTS));
    OK(add(toy, data, 1, ITEMS));
    MOVED(8, 0);
    OK(clEnqueueMigrateMemObjects(toy, 1, &data, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    OK(clFinish(toy));
    MOVED(0, BYTES);
    EQUAL(101, at(data, 11));
}

/* Any mix of commands on parts of a buffer leaves what one memory would. */
BARE_CASE(random_commands_agree_with_a_model) {
    open_both(0);
    cl_mem whole = counting(BYTES), parts[8];
    int model[ITEMS], seen[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        model[i] = i;
    for (int i = 0; i < 8; i++)
        parts[i] = MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128 * i, 128}, &error));
    for (int step = 0; step < 1500; step++) {
        cl_command_queue on = below(2) ? toy : cpu;
        size_t from = below(100), count = 1 + below(100), part = below(8);
        switch (below(6)) {
        case 0:
            OK(add(on, parts[part], step, 32));
            for (int i = 0; i < 32; i++)
                model[32 * part + i] += step;
            break;
        case 1:
            OK(add(on, whole, 3, count));
            for (size_t i = 0; i < count; i++)
                model[i] += 3;
            break;
        case 2:
            OK(clEnqueueFillBuffer(on, whole, &step, 4, 4 * from, 4 * count, NO_EVENTS));
            for (size_t i = 0; i < count; i++)
                model[from + i] = step;
            break;
        case 3:
            OK(clEnqueueCopyBuffer(on, parts[7], whole, 16, 4 * from, 40, NO_EVENTS));
            memcpy(model + from, model + 228, 40);
            break;
        case 4:
            OK(clEnqueueWriteBufferRect(on, whole, CL_TRUE, SIZES(4 * from, 0, 0), SIZES(0, 0, 0), SIZES(4, 2, 1), 64, 0, 0, 0, (int[]){step, -step}, NO_EVENTS));
            model[from] = step, model[from + 16] = -step;
            break;
        default:
            OK(clEnqueueReadBuffer(on, whole, CL_TRUE, 8 * from, 2 * count / 4 * 4 + 4, seen, NO_EVENTS));
            CHECK(!memcmp(seen, model + 2 * from, 2 * count / 4 * 4 + 4));
        }
        OK(clFinish(on));
    }
    OK(clEnqueueReadBuffer(toy, whole, CL_TRUE, 0, BYTES, seen, NO_EVENTS));
    CHECK(!memcmp(seen, model, BYTES));
}

static cl_mem halves[2];

static void *add_often(void *half) {
    for (int round = 0; round < 100; round++)
        OK(add(round % 3 == (intptr_t)half ? cpu : toy, halves[(intptr_t)half], 1, ITEMS / 2));
    return NULL;
}

BARE_CASE(two_threads_share_a_buffer_by_halves) {
    open_both(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem whole = counting(BYTES);
    for (int i = 0; i < 2; i++)
        halves[i] = MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){i * BYTES / 2, BYTES / 2}, &error));
    pthread_t other;
    CHECK(!pthread_create(&other, NULL, add_often, (void *)1));
    add_often(0);
    CHECK(!pthread_join(other, NULL));
    for (int i = 0; i < ITEMS; i++)
        EQUAL(i + 100, at(whole, i));
}

BARE_CASE(the_host_and_the_cpu_go_on_while_the_device_works) {
    open_both(0);
    cl_mem earlier = counting(BYTES), data = counting(BYTES);
    OK(add(toy, earlier, 1, ITEMS));
    is_held = 1;
    waits = 0;
    cl_event slow = start(toy, adder(data, 10), ITEMS, NULL);
    OK(clFlush(toy));
    EVENTUALLY(waits > 0);
    /* With no call that waits, and with a buffer that must come from the busy device. */
    cl_event quick = start(cpu, adder(earlier, 1), ITEMS, NULL), last = start(cpu, adder(data, 100), ITEMS, slow);
    OK(clFlush(cpu));
    EVENTUALLY(status_of(quick) == CL_COMPLETE);
    EQUAL(CL_RUNNING, status_of(slow));
    is_held = 0;
    EVENTUALLY(status_of(last) == CL_COMPLETE);
    EQUAL(7, at(earlier, 5));
    EQUAL(115, at(data, 5));
}

BARE_CASE(an_event_has_the_devices_own_time) {
    open_both(CL_QUEUE_PROFILING_ENABLE);
    cl_ulong taken[2];
    for (int i = 0; i < 2; i++) {
        cl_event event = start(toy, adder(counting(BYTES), 1), 64 << i, NULL);
        OK(clWaitForEvents(1, &event));
        cl_ulong started = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START);
        CHECK(started >= INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_SUBMIT));
        taken[i] = INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) - started;
    }
    /* The toy's clock counts instructions. */
    CHECK(taken[0] > 0);
    EQUAL(2 * taken[0], taken[1]);
}

BARE_CASE(idle_buffers_and_code_give_way) {
    open_both(0);
    cl_mem large[5];
    for (int i = 0; i < 5; i++)
        large[i] = counting(6 << 20);
    for (int round = 0; round < 10; round++)
        OK(add(toy, large[round % 5], 1, ITEMS));
    for (int i = 0; i < 5; i++)
        EQUAL(9, at(large[i], 7));

    cl_kernel sum = new_kernel("sum");
    ARG(sum, 0, large[0]), ARG(sum, 1, large[1]), ARG(sum, 2, large[2]);
    OK(launch(toy, sum, ITEMS));
    EQUAL(CL_OUT_OF_RESOURCES, clFinish(toy));
    OK(clFinish(toy));
    EQUAL(CL_MEM_OBJECT_ALLOCATION_FAILURE, outcome(start(toy, sum, ITEMS, NULL)));
    EQUAL(9, at(large[0], 7));

    cl_program other = new_program("kernel void clear(global int *data) { data[7] = 0; }");
    OK(clBuildProgram(other, 0, NULL, NULL, NULL, NULL));
    cl_kernel clear = MADE(clCreateKernel(other, "clear", &error));
    ARG(clear, 0, large[0]);
    loads = 0;
    OK(add(toy, large[0], 1, ITEMS));
    OK(outcome(start(toy, clear, 1, NULL)));
    OK(add(toy, large[0], 1, ITEMS));
    EQUAL(1, at(large[0], 7));
    CHECK(loads >= 2);
}

BARE_CASE(a_trap_loses_only_what_the_kernel_could_write) {
    open_both(0);
    cl_mem kept = counting(BYTES), spoilt = counting(BYTES), none = NULL;
    OK(add(toy, kept, 1, ITEMS));
    cl_kernel trap = new_kernel("trap");
    ARG(trap, 0, spoilt), ARG(trap, 1, none);
    cl_event failed = start(toy, trap, 1, NULL);
    EQUAL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, outcome(start(cpu, adder(kept, 1), ITEMS, failed)));
    EQUAL(CL_OUT_OF_RESOURCES, outcome(failed));
    IS_LOST(spoilt, 3);
    EQUAL(CL_OUT_OF_RESOURCES, add(cpu, spoilt, 1, ITEMS));
    EQUAL(CL_OUT_OF_RESOURCES, add(toy, spoilt, 1, ITEMS));
    EQUAL(4, at(kept, 3));
    OK(clEnqueueFillBuffer(cpu, spoilt, &(int){8}, 4, 0, 16, NO_EVENTS));
    EQUAL(8, at(spoilt, 3));
    IS_LOST(spoilt, 4);
    EQUAL(1, opens);
}

BARE_CASE(a_lost_device_takes_only_its_only_copies_and_works_again) {
    open_both(0);
    cl_mem only_there = counting(BYTES), on_both = counting(BYTES);
    OK(add(toy, only_there, 1, ITEMS));
    EQUAL(1, at(only_there, 0));
    OK(clEnqueueMigrateMemObjects(toy, 1, &on_both, 0, NO_EVENTS));
    next_wait = CLBAKE_LOST;
    EQUAL(CL_OUT_OF_RESOURCES, add(toy, counting(BYTES), 1, ITEMS));
    EQUAL(1, closes);
    next_open = CLBAKE_FAILED;
    EQUAL(CL_OUT_OF_RESOURCES, add(toy, on_both, 1, ITEMS));
    OK(add(toy, on_both, 1, ITEMS));
    EQUAL(2, loads);
    EQUAL(6, at(on_both, 5));
    EQUAL(1, at(only_there, 0));
    IS_LOST(only_there, 1);
    REFUSED(CL_OUT_OF_RESOURCES, clEnqueueMapBuffer(toy, only_there, CL_TRUE, CL_MAP_READ, 0, BYTES, NO_EVENTS, &error));
}

BARE_CASE(a_failed_transfer_is_an_error_and_may_be_tried_again) {
    open_both(0);
    cl_mem data = counting(BYTES);
    next_write = CLBAKE_FAILED;
    EQUAL(CL_OUT_OF_RESOURCES, add(toy, data, 1, ITEMS));
    OK(add(toy, data, 1, ITEMS));
    next_read = CLBAKE_FAILED;
    IS_LOST(data, 2);
    EQUAL(3, at(data, 2));
    next_read = CLBAKE_LOST;
    IS_LOST(data, 3);
    IS_LOST(data, 3);
}

BARE_CASE(a_kernel_is_stopped_at_its_time_limit_or_the_device_is_reset) {
    setenv("CLBAKE_TOY_TIME_LIMIT_MS", "20", 1);
    open_both(0);
    for (int resets = 0; resets < 2; resets++) {
        cl_kernel spin = new_kernel("spin");
        ARG(spin, 0, counting(4));
        EQUAL(CL_OUT_OF_RESOURCES, outcome(start(toy, spin, 1, NULL)));
        EQUAL(resets, closes);
        spy.stop = NULL;
    }
    unsetenv("CLBAKE_TOY_TIME_LIMIT_MS");
    OK(add(toy, counting(BYTES), 1, ITEMS));
}

BARE_CASE(a_device_is_open_while_it_has_contexts) {
    next_open = CLBAKE_FAILED;
    REFUSED(CL_DEVICE_NOT_AVAILABLE, clCreateContextFromType(NULL, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &error));
    cl_context contexts[2];
    for (int i = 0; i < 2; i++)
        contexts[i] = MADE(clCreateContextFromType(NULL, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL, &error));
    for (int i = 0; i < 2; i++) {
        OK(clReleaseContext(contexts[i]));
        EQUAL(i, closes);
    }
    EQUAL(2, opens);
}

static cl_mem inherited;

static void use_the_parents_device(void) {
    EQUAL(CL_OUT_OF_RESOURCES, add(toy, inherited, 1, ITEMS));
    OK(clReleaseMemObject(inherited));
}

BARE_CASE(a_forked_child_gets_an_error) {
    open_both(0);
    inherited = counting(BYTES);
    is_held = 1;
    cl_event event = start(toy, adder(inherited, 1), ITEMS, NULL);
    OK(clFlush(toy));
    EVENTUALLY(waits > 0);
    CHECK(passes_in_child(use_the_parents_device, 0));
    is_held = 0;
    OK(outcome(event));
    EQUAL(3, at(inherited, 2));
}

static void expect_unlisted(void) {
    cl_uint count;
    EQUAL(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &count));
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 0, NULL, &count));
    EQUAL(1, count);
}

BARE_CASE(absent) {
    next_probe = CLBAKE_FAILED;
    expect_unlisted();
}

BARE_CASE(other_version) { spy.version = 7, expect_unlisted(); }
BARE_CASE(incomplete) { spy.unload = NULL, expect_unlisted(); }

BARE_CASE(printing) {
    open_both(0);
    cl_kernel chatter = new_kernel("chatter");
    ARG(chatter, 0, wrap("abc", 4));
    OK(outcome(start(toy, chatter, 64, NULL)));
}
