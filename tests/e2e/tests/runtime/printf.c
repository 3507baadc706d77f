/* Kernels' printf, against the C library's. */

#include "check.h"

#include <math.h>

/* An emulator is given fewer. */
#ifndef VALUES
#define VALUES 3000
#endif

/* What a kernel prints, with its work-items in order. */
static FILE *output_of(const char *name, void *data, size_t bytes, size_t items) {
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = 0}));
    cl_kernel kernel = new_kernel(name);
    ARG(kernel, 0, wrap(data, bytes));
    CHECK(freopen("output", "w", stdout));
    OK(launch(queue, kernel, items));
    OK(clFinish(queue));
    return fopen("output", "r");
}

static void expect_line(FILE *output, const char *expected) {
    char line[4096] = "";
    if (!fgets(line, sizeof line, output) || strcmp(line, expected)) {
        fprintf(stderr, "printed  %sexpected %s", line, expected);
        _exit(1);
    }
}

static uint64_t random_bits(void) {
    return (uint64_t)below(1 << 22) << 42 | (uint64_t)below(1 << 21) << 21 | below(1 << 21);
}

CASE(floating_point_is_exact) {
    static double values[VALUES] = {0, -0.0, 0.5, 1.5, 2.5, 9.5, 0.05, 99999.95, 0.00009999995, 1e-5, 100000, 1e6,
                                    0x1p-1074, 0x1.fffffffffffffp-1022, 0x1.fffffffffffffp1023, INFINITY, -INFINITY, NAN};
    for (size_t i = 18; i < VALUES; i++) {
        uint64_t bits = random_bits();
        memcpy(&values[i], &bits, sizeof bits);
        if (i % 2)
            values[i] = ldexp(below(1 << below(30)), -(int)below(40));
    }
    FILE *output = output_of("doubles", values, sizeof values, VALUES);
    for (size_t i = 0; i < VALUES; i++) {
        char line[4096];
        double x = values[i];
        sprintf(line, "%f %e %g %a|%.0f %.0e %.0g %.0a|%#.0f %#g %#.3a|%.17g %.40e %.30f|%+012.3f % -14.2E %20G %015A\n",
                x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x);
        expect_line(output, line);
    }
}

CASE(integers_follow_their_flags_and_lengths) {
    static long long values[VALUES] = {0, -1, INT64_MIN, INT64_MAX, INT32_MIN};
    for (size_t i = 5; i < VALUES; i++)
        values[i] = (long long)random_bits() >> below(64);
    FILE *output = output_of("longs", values, sizeof values, VALUES);
    for (size_t i = 0; i < VALUES; i++) {
        char line[512];
        long long x = values[i];
        int n = x;
        sprintf(line, "%lld %llu %#llx %#llo|%hhd %hhu %hd %hX|%+i % d %08d %-8d %.0d %12.5d %#.0o %#010x\n",
                x, x, x, x, n, n, n, n, n, n, n, n, n, n, n, n);
        expect_line(output, line);
    }
}

CASE(vectors_strings_and_a_refused_format) {
    int results[3] = {9, 9, 9};
    FILE *output = output_of("others", results, sizeof results, 1);
    expect_line(output, "1.0,2.2,-3.0,0.8 -1,7 0x1,0,0xffff   -5,   6 1e+100,0.5\n");
    expect_line(output, "text|   ab|ab   |ab|  x|100%\n");
    EQUAL(EOF, fgetc(output));
    CHECK(results[0] == 0 && results[1] == 0 && results[2] == -1);
}
