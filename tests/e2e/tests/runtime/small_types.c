/* Arithmetic on every half, and dot products of bytes. */

#define OPTIONS "-cl-std=CL3.0"
#include "check.h"

#include <limits.h>
#include <math.h>

static double value_of(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                  : exponent     ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double rounded(double x, double (*to_integer)(double)) {
    int spacing = !isfinite(x) || fabs(x) < 0x1p-14 ? -24 : ilogb(x) - 10;
    double result = ldexp(to_integer(ldexp(x, -spacing)), spacing);
    return fabs(result) > 65504 ? copysign(to_integer == trunc && isfinite(x) ? 65504 : INFINITY, x) : result;
}

static double next_after(uint16_t from, double to) {
    double x = value_of(from);
    if (isnan(x) || isnan(to) || x == to)
        return isnan(x) ? x : to;
    return x == 0 ? copysign(0x1p-24, to) : value_of((x < to) == (x > 0) ? from + 1 : from - 1);
}

CASE(halves_are_rounded_once) {
    enum { N = 1 << 16 };
    static uint16_t a[N], b[N], c[N], out[N][16];
    for (int i = 0; i < N; i++)
        a[i] = i, b[i] = below(N), c[i] = below(N);
    cl_kernel kernel = new_kernel("halves");
    ARG(kernel, 0, wrap(a, sizeof a)), ARG(kernel, 1, wrap(b, sizeof b)), ARG(kernel, 2, wrap(c, sizeof c));
    ARG(kernel, 3, wrap(out, sizeof out)), ARG(kernel, 4, (uint16_t)0x3e01);
    OK(launch(queue, kernel, N));
    OK(clFinish(queue));
    for (int i = 0; i < N; i++) {
        double x = value_of(a[i]), y = value_of(b[i]), z = value_of(c[i]), scale = value_of(0x3e01);
        double near_tie = x * (1 + 0x1p-11) * (1 + 0x1p-40), as_short = isnan(x) ? 0 : fmin(fmax(ceil(x), -32768), 32767);
        double part = isnan(x) || x == 0 ? x : isinf(x) ? copysign(0, x) : fmin(x - floor(x), 0x1.ffcp-1);
        double exact[] = {x + y, x * y, x / y, -x, x < y ? z : y, sqrt(x), x * y + z, near_tie, i * 3, (int)as_short,
                          rounded(near_tie, trunc), x * scale, y * scale, next_after(i, y), part, exp(x)};
        for (int result = 0; result < 16; result++) {
            double expected = rounded(exact[result], rint), found = value_of(out[i][result]);
            int is_same = isnan(expected) ? isnan(found) : !memcmp(&expected, &found, sizeof found);
            if (!is_same && !(result == 15 && fabs(found - expected) <= expected / 1024)) {
                fprintf(stderr, "result %d of %a, %a, %a is %a, not %a\n", result, x, y, z, found, expected);
                exit(1);
            }
        }
    }
}

static int dot(uint32_t a, int a_is_signed, uint32_t b, int b_is_signed) {
    int sum = 0;
    for (int i = 0; i < 4; i++, a >>= 8, b >>= 8)
        sum += (a_is_signed ? (int8_t)a : (uint8_t)a) * (b_is_signed ? (int8_t)b : (uint8_t)b);
    return sum;
}

CASE(bytes_multiply_by_their_signs) {
    enum { N = 1001 };
    uint32_t *a = (uint32_t *)random_bytes(4 * N), *b = (uint32_t *)random_bytes(4 * N);
    static int out[N][8];
    a[1] = b[1] = a[2] = 0x80808080, a[3] = b[3] = b[2] = 0xffffffff;
    cl_kernel kernel = new_kernel("dots");
    ARG(kernel, 0, wrap(a, 4 * N)), ARG(kernel, 1, wrap(b, 4 * N)), ARG(kernel, 2, wrap(out, sizeof out));
    OK(launch(queue, kernel, N));
    OK(clFinish(queue));
    for (int i = 0; i < N; i++) {
        int plain = dot(a[i], 0, b[i], 0), both = dot(a[i], 1, b[i], 1);
        int expected[8] = {plain, both, dot(a[i], 0, b[i], 1), dot(a[i], 1, b[i], 0), both > 5 ? INT_MAX : INT_MAX - 5 + both,
                           plain > 70000 ? -1 : plain - 70001, dot(*a, 1, *b, 1)};
        for (int result = 0; result < 8; result++)
            EQUAL(expected[result], out[i][result]);
    }
}
