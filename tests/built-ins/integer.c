// Integer functions, select and bitselect, against 128-bit arithmetic.

#include "elementwise.h"

typedef __int128 Wide;
typedef unsigned __int128 UnsignedWide;

#define TYPE c->arguments[0]
#define BITS(value) bits_of(TYPE, value)

static Value saturated(const Type *type, Value value) { return fminl(fmaxl(value, least(type)), greatest(type)); }
static UnsignedWide product(Value x, Value y) { return (UnsignedWide)(Wide)x * (UnsignedWide)(Wide)y; }
static uint64_t high_half(const Type *type, Value x, Value y) { return product(x, y) >> type->bits; }
static uint64_t rotated(uint64_t x, int count, int bits) { return count ? x << count | x >> (bits - count) : x; }

MODEL(abs_model, fabsl(x))
MODEL(clz_model, x == 0 ? TYPE->bits : __builtin_clzll(BITS(x)) - (64 - TYPE->bits))
MODEL(popcount_model, __builtin_popcountll(BITS(x)))
MODEL(abs_diff_model, fabsl(x - y))
MODEL(add_sat_model, saturated(TYPE, x + y))
MODEL(sub_sat_model, saturated(TYPE, x - y))
MODEL(hadd_model, ((Wide)x + (Wide)y) >> 1)
MODEL(rhadd_model, ((Wide)x + (Wide)y + 1) >> 1)
MODEL(min_model, fminl(x, y))
MODEL(max_model, fmaxl(x, y))
MODEL(held_model, fminl(fmaxl(x, 2), 100))
MODEL(mul_hi_model, high_half(TYPE, x, y))
MODEL(mul24_model, (uint32_t)product(x, y))
MODEL(rotate_model, rotated(BITS(x), BITS(y) % TYPE->bits, TYPE->bits))
MODEL(upsample_model, ldexpl(x, TYPE->bits) + y)
MODEL(clamp_model, y > z ? UNDEFINED : fminl(fmaxl(x, y), z))
MODEL(mad_hi_model, high_half(TYPE, x, y) + BITS(z))
MODEL(mad24_model, (uint32_t)(product(x, y) + BITS(z)))
MODEL(mad_sat_model, saturated(TYPE, fmal(x, y, z)))
MODEL(bitselect_model, from_bits(TYPE, (BITS(x) & ~BITS(z)) | (BITS(y) & BITS(z))))
MODEL(select_model, (width == 1 ? z != 0 : bits_of(c->arguments[2], z) >> (TYPE->bits - 1)) ? y : x)

#define ADD(name, arguments, result, ...) \
    add_case((Case){#name arguments, result, {__VA_ARGS__}, name##_model, 0, NULL});
#define ADD_2(name) ADD(name, "(x, y)", t, t, t)
#define ADD_3(name) ADD(name, "(x, y, z)", t, t, t, t)

static void write_source(FILE *source) {
    for (const Type *t = types; t < types + TYPE_COUNT; t++) {
        const Type *u = integer_type(t->bits, false);
        ADD(select, "(x, y, z)", t, t, t, integer_type(t->bits, !t->is_signed))
        if (t->digits) {
            ADD_3(bitselect)
            continue;
        }
        ADD_3(select) ADD_3(bitselect) ADD_3(clamp) ADD_3(mad_hi) ADD_3(mad_sat)
        if (t->bits == 32) {
            ADD_3(mad24) ADD_2(mul24)
        }
        ADD_2(add_sat) ADD_2(sub_sat) ADD_2(hadd) ADD_2(rhadd) ADD_2(min) ADD_2(max) ADD_2(mul_hi) ADD_2(rotate)
        add_case((Case){"min(max(x, (scalar)2), (scalar)100)", t, {t, t}, held_model, 0, NULL});
        add_case((Case){"clamp(x, (scalar)2, (scalar)100)", t, {t, t}, held_model, 0, NULL});
        ADD(abs_diff, "(x, y)", u, t, t)
        ADD(abs, "(x)", u, t, t) ADD(clz, "(x)", t, t, t) ADD(popcount, "(x)", t, t, t)
        if (t->bits < 64)
            ADD(upsample, "(x, y)", integer_type(2 * t->bits, t->is_signed), t, u)
    }
    write_cases(source);
}

const Suite integer_suite = {"integer", write_source, check_cases};
