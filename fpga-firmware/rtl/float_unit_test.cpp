// Holds float_unit.sv to this machine's arithmetic, on operands that favour the hard cases.

#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>

#include "Vfloat_unit.h"

enum { ADD, SUBTRACT, MULTIPLY, HOLD, FUSED, FROM_SIGNED, FROM_UNSIGNED, TO_INTEGER, COMPARE = 16 };

static Vfloat_unit unit;
static std::mt19937 random_bits(1);
static long checks, failures;

template <class To, class From> static To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

// Has a fraction of long runs of ones and zeros as often as not, and an exponent near `near` or at an end.
static uint32_t operand(int near) {
    auto run = [] { return (1u << random_bits() % 24) - 1; };
    uint32_t fraction = random_bits() % 2 ? random_bits() : run() ^ run() ^ (random_bits() % 2 ? run() : 0);
    int exponents[] = {0, 0, 1, 254, 255, int(random_bits() % 256), near, near + 1, near - 1};
    int exponent = random_bits() % 2 ? exponents[random_bits() % 9] : near + int(random_bits() % 121) - 60;
    return (random_bits() & 1u << 31) | (exponent & 255) << 23 | (fraction & 0x7fffff);
}

static uint32_t execute(int operation, uint32_t a, uint32_t b) {
    unit.operation = operation, unit.a = a, unit.b = b, unit.start = unit.pending = 1;
    for (int level : {0, 1})
        unit.clk = level, unit.eval();
    return unit.result;
}

static void check(int operation, uint32_t a, uint32_t b, uint32_t expected) {
    uint32_t found = execute(operation, a, b);
    checks++;
    if (found != expected && failures++ < 10)
        printf("operation %d of %08x and %08x gives %08x, not %08x\n", operation, a, b, found, expected);
}

static void check(int operation, uint32_t a, uint32_t b, float expected) {
    check(operation, a, b, std::isnan(expected) ? 0x7fc00000u : same_bits<uint32_t>(expected));
}

int main() {
    for (int round = 0; round < 3000000; round++) {
        uint32_t a = operand(random_bits() % 256), b = operand(round % 2 ? a >> 23 & 255 : 127);
        float x = same_bits<float>(a), y = same_bits<float>(b);
        uint32_t product = same_bits<uint32_t>(-(x * y));
        uint32_t c = round % 5 ? operand(product >> 23 & 255) : product + random_bits() % 5 - 2;
        check(ADD, a, b, x + y);
        check(SUBTRACT, a, b, x - y);
        check(MULTIPLY, a, b, x * y);
        execute(HOLD, c, 0);
        check(FUSED, a, b, std::fma(x, y, same_bits<float>(c)));
        uint32_t integer = a >> random_bits() % 32;
        check(FROM_SIGNED, integer, b, float(int32_t(integer)));
        check(FROM_UNSIGNED, integer, b, float(integer));
        if (x >= -0x1p31f && x < 0x1p32f)
            check(TO_INTEGER, a, b, uint32_t(int64_t(x)));
        uint32_t relation = x == y ? 1 : x > y ? 2 : x < y ? 4 : 8, wanted = random_bits() % 16;
        check(COMPARE + wanted, a, b, uint32_t((relation & wanted) != 0));
    }
    printf("%ld of %ld float operations are wrong\n", failures, checks);
    return failures != 0;
}
