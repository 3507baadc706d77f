/* The overlay at work. */

#include "overlay.h"
#include <math.h>

CASE(it_is_an_embedded_accelerator_with_four_cores) {
    EQUAL(CL_DEVICE_TYPE_ACCELERATOR, INFO(cl_device_type, clGetDeviceInfo, device, CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT);
    EQUAL(4, INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS));
    EQUAL(0, strcmp("EMBEDDED_PROFILE", TEXT(clGetDeviceInfo, device, CL_DEVICE_PROFILE)));
    check_device_works();
}

CASE(float_arithmetic_has_the_cpus_bits) {
    enum { N = 144 };
    static const float edges[] = {0, -0.0f, 1, -1.0000001f, 0x1p-149f, -0x1.8p-127f, 0x1p-126f, 0x1.fffffep127f,
                                  3e-20f, INFINITY, -INFINITY, NAN};
    float in[3][N], out[N][8];
    for (int i = 0; i < N; i++)
        in[0][i] = edges[i % 12], in[1][i] = edges[i / 12], in[2][i] = edges[below(12)];
    cl_kernel kernel = new_kernel("arithmetic");
    cl_mem results = buffer_of(out, sizeof out);
    ARG(kernel, 0, buffer_of(in, sizeof in));
    ARG(kernel, 1, results);
    OK(run(kernel, N, 0));
    OK(fetch(results, out, sizeof out));
    for (int i = 0; i < N; i++) {
        float a = in[0][i], b = in[1][i], c = in[2][i];
        int32_t bits;
        memcpy(&bits, &a, sizeof a);
        float wanted[] = {a + b, a - b, a * b, fmaf(a, b, c), a / b, sqrtf(a), bits, (a < b) + 2 * !(a >= b) + 4 * (a == c)};
        for (int k = 0; k < 8; k++)
            CHECK(isnan(wanted[k]) ? isnan(out[i][k]) : !memcmp(&wanted[k], &out[i][k], sizeof a));
    }
}

CASE(integers_have_64_bits) {
    cl_ulong *values = (cl_ulong *)random_bytes(80), found[10], divisor = 0x123456789;
    cl_kernel kernel = new_kernel("wide");
    cl_mem buffer = buffer_of(values, sizeof found);
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, divisor);
    OK(run(kernel, 10, 0));
    OK(fetch(buffer, found, sizeof found));
    for (int i = 0; i < 10; i++)
        EQUAL(values[i] / divisor + ((unsigned __int128)values[i] * divisor >> 64) + (values[i] << 37), found[i]);
}

CASE(the_users_instruction_is_a_function) {
    signed char *a = (signed char *)random_bytes(128), *b = (signed char *)random_bytes(128);
    memset(a, -128, 4), memset(b, -128, 4);
    cl_int found[32] = {0};
    cl_kernel kernel = new_kernel("dots");
    cl_mem out = buffer_of(found, sizeof found);
    ARG(kernel, 0, buffer_of(a, 128));
    ARG(kernel, 1, buffer_of(b, 128));
    ARG(kernel, 2, out);
    OK(run(kernel, 32, 0));
    OK(fetch(out, found, sizeof found));
    for (int i = 0; i < 32; i++, a += 4, b += 4)
        EQUAL(a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3], found[i]);
}

CASE(local_memory_works_in_the_core_and_when_too_large_for_it) {
    cl_uint *words = (cl_uint *)random_bytes(2048), found[512];
    cl_kernel kernel = new_kernel("reverse");
    for (size_t bytes = 256; bytes <= 65536; bytes *= 256) {
        cl_mem buffer = buffer_of(words, sizeof found);
        ARG(kernel, 0, buffer);
        OK(clSetKernelArg(kernel, 1, bytes, NULL));
        OK(run(kernel, 512, 64));
        OK(fetch(buffer, found, sizeof found));
        for (int i = 0; i < 512; i++)
            EQUAL(words[i ^ 63], found[i]);
    }
}

CASE(atomics_lose_nothing) {
    enum { N = 200 };
    cl_int cells[7] = {[5] = -1}, tickets[2 * N] = {0}, squares = 0;
    cl_kernel kernel = new_kernel("atomics");
    cl_mem buffers[] = {buffer_of(cells, sizeof cells), buffer_of(tickets, sizeof tickets)};
    ARG(kernel, 0, buffers[0]);
    ARG(kernel, 1, buffers[1]);
    OK(run(kernel, N, 5));
    OK(fetch(buffers[0], cells, sizeof cells));
    OK(fetch(buffers[1], tickets, sizeof tickets));
    for (int i = 0; i < N; i++) {
        CHECK(tickets[i] == 1 && tickets[N + i] == 10);
        squares ^= i * i;
    }
    cl_int wanted[] = {N, -N * (N - 1) / 2, N - 1, 1 - N, INT32_MAX, -(1 << 30), squares};
    for (int i = 0; i < 7; i++)
        EQUAL(wanted[i], cells[i]);
}

CASE(locks_and_volatile_flags_show_other_cores_stores) {
    struct { const char *kernel; size_t groups; cl_int total; } runs[] = {{"locked", 40, 40}, {"converse", 2, 45}};
    for (size_t i = 0; i < COUNT(runs); i++) {
        cl_int total = 0;
        cl_kernel kernel = new_kernel(runs[i].kernel);
        cl_mem sum = buffer_of(&total, sizeof total);
        ARG(kernel, 0, buffer_of(&total, sizeof total));
        ARG(kernel, 1, sum);
        OK(run(kernel, runs[i].groups, 1));
        OK(fetch(sum, &total, sizeof total));
        EQUAL(runs[i].total, total);
    }
}

CASE(a_kernel_prints) { OK(run(new_kernel("greet"), 1, 0)); }

CASE(transfers_need_no_alignment) {
    unsigned char *wanted = random_bytes(2100), found[2100];
    cl_mem buffer = buffer_of(wanted, sizeof found);
    for (int round = 0; round < 8; round++) {
        size_t offset = below(9), bytes = round % 2 ? 1 + below(3) : 1020 + below(9);
        add(buffer, 1, 0);
        unsigned char *patch = random_bytes(bytes);
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, bytes, memcpy(wanted + offset, patch, bytes), NO_EVENTS));
        add(buffer, 1, 0);
        OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, round, bytes, found, NO_EVENTS));
        EQUAL(0, memcmp(wanted + round, found, bytes));
    }
    OK(fetch(buffer, found, sizeof found));
    EQUAL(0, memcmp(wanted, found, sizeof found));
}

CASE(more_kernels_run_than_the_code_memory_holds) {
    static const cl_uint primes[2][4] = {{2, 3, 5, 7}, {11, 13, 17, 19}};
    for (cl_uint turn = 0; turn < 50; turn++) {
        cl_uint word = turn, tens = turn % 40 / 8, ones = turn % 8;
        cl_kernel kernel = new_kernel(FORMAT("look_up_%u%u", tens, ones));
        cl_mem buffer = buffer_of(&word, sizeof word);
        ARG(kernel, 0, buffer);
        OK(run(kernel, 1, 0));
        OK(fetch(buffer, &word, sizeof word));
        EQUAL(primes[turn & 1][turn >> 1 & 3] * (100 + 10 * tens + ones), word);
    }
}

/* The caller counts the accesses. */
CASE(twenty_launches_on_4096_words) {
    static cl_uint words[4096];
    cl_mem buffer = buffer_of(words, sizeof words);
    for (int turn = 0; turn < 20; turn++)
        add(buffer, 1, 1);
    OK(fetch(buffer, words, sizeof words));
    EQUAL(20, words[0]);
}

CASE(the_firmware_takes_almaif_barriers_and_the_cores_can_be_paused) {
    close_device();
    void *window = mmap(NULL, 1 << 25, PROT_READ | PROT_WRITE, MAP_SHARED, open(FORMAT("%s/uio0", getenv("CLBAKE_DEV_ROOT")), O_RDWR), 0);
    CHECK(peek(window, 0x308) == 3 && peek(window, 0x30c) == 1 && peek(window, 0x310) == 1024 && peek(window, 0x348) == 4);
    size_t ring = peek(window, 0x328), memory = peek(window, 0x338), awaited = 0x2000, signal = 0x2040;
    EQUAL(peek(window, 0x320), 64 * (1 + peek(window, ring + 0x18)));
    uint32_t packet[16] = {0x0108, [2] = awaited, [12] = 1, [14] = signal};
    for (uint32_t outcome = 1; outcome <= 2; outcome++) {
        put(window, memory + awaited, 0), put(window, memory + signal, 0);
        for (int word = 15; word >= 0; word--)
            put(window, ring + 64 * outcome + 4 * word, packet[word]);
        put(window, ring + 0x28, outcome);
        for (int poll = 0; poll < 600; poll++) {
            if (poll == 300)
                put(window, 0x200, 4), put(window, memory + awaited, outcome);
            EQUAL(0, peek(window, memory + signal));
        }
        EQUAL(3, peek(window, 0x000));
        put(window, 0x200, 2);
        EVENTUALLY(peek(window, memory + signal) != 0);
        CHECK(peek(window, memory + signal) == outcome && peek(window, ring + 0x30) == outcome);
    }
}
