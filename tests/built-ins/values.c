#include "values.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "the references need a long double that is wider than double");

const Type types[] = {
    {"char", 8, true, 0, 0},  {"uchar", 8, false, 0, 0}, {"short", 16, true, 0, 0}, {"ushort", 16, false, 0, 0},
    {"int", 32, true, 0, 0},  {"uint", 32, false, 0, 0}, {"long", 64, true, 0, 0},  {"ulong", 64, false, 0, 0},
    {"float", 32, true, 24, -126}, {"double", 64, true, 53, -1022},
};
const Type half_type = {"half", 16, true, 11, -14};

const Type *integer_type(int bits, bool is_signed) { return &types[2 * __builtin_ctz(bits / 8) + !is_signed]; }

Value greatest(const Type *type) {
    if (type->digits)
        return ldexpl(2 - ldexpl(1, 1 - type->digits), 1 - type->least_exponent);
    return UINT64_MAX >> (64 - type->bits + type->is_signed);
}

Value least(const Type *type) { return type->is_signed ? -greatest(type) - !type->digits : 0; }

typedef union {
    uint64_t bits;
    _Float16 as_half;
    float as_float;
    double as_double;
} Pun;

uint64_t bits_of(const Type *type, Value value) {
    Pun pun = {0};
    if (!type->digits)
        return (uint64_t)(__int128)value & UINT64_MAX >> (64 - type->bits);
    if (type->bits == 16)
        pun.as_half = value;
    else if (type->bits == 32)
        pun.as_float = value;
    else
        pun.as_double = value;
    return pun.bits;
}

Value from_bits(const Type *type, uint64_t bits) {
    Pun pun = {bits};
    int spare = 64 - type->bits;
    if (type->digits)
        return type->bits == 16 ? pun.as_half : type->bits == 32 ? pun.as_float : pun.as_double;
    return type->is_signed ? (Value)((int64_t)(bits << spare) >> spare) : (Value)(bits << spare >> spare);
}

Value element(const Type *type, const void *array, size_t index) {
    uint64_t bits = 0;
    memcpy(&bits, (const char *)array + index * type->bits / 8, type->bits / 8);
    return from_bits(type, bits);
}

void set_element(const Type *type, void *array, size_t index, Value value) {
    uint64_t bits = bits_of(type, value);
    memcpy((char *)array + index * type->bits / 8, &bits, type->bits / 8);
}

Value ulp(const Type *type, Value value) {
    int exponent = value == 0 ? type->least_exponent : ilogbl(value);
    return ldexpl(1, (exponent < type->least_exponent ? type->least_exponent : exponent) + 1 - type->digits);
}

Value round_to_real(const Type *type, Value value, Rounding rounding) {
    if (!isfinite(value))
        return value;
    Value rounded = rounding(value / ulp(type, value)) * ulp(type, value);
    if (fabsl(rounded) <= greatest(type))
        return rounded;
    bool rounds_away = rounding(copysignl(0.75, value)) != 0;
    return copysignl(rounds_away ? INFINITY : greatest(type), value);
}

uint64_t random_bits(void) {
    static unsigned short state[3] = {1, 2, 3};
    uint64_t high = (uint32_t)jrand48(state);
    return high << 32 | (uint32_t)jrand48(state);
}

Value random_between(Value low, Value high) { return low + (high - low) * 0x1p-64L * random_bits(); }

static Value random_real(const Type *type) {
    Value sign = random_bits() & 1 ? 1 : -1, unit = random_between(1, 2);
    Value log_range = -type->least_exponent * M_LN2l * 1.2;
    switch (random_bits() % 10) {
    case 0:
    case 1: return from_bits(type, random_bits());
    case 2: return sign * ldexpl(unit, random_bits() % 96 - 30.0);
    case 3: return sign * ldexpl(unit, random_bits() % 10 - 4.0);
    case 4: return sign * random_between(0, log_range);
    case 5: return sign * random_between(0, 1);
    case 6: return sign * (1 + ldexpl(random_between(-1, 1), -(int)(random_bits() % type->digits)));
    case 7: return sign * M_PI_2l * (random_bits() >> (20 + random_bits() % 44));
    case 8: return sign * 0.5 * (random_bits() >> random_bits() % 64);
    default: return random_between(0, 4);
    }
}

Value random_value(const Type *type) {
    if (type->digits)
        return from_bits(type, bits_of(type, random_real(type)));
    uint64_t bits = random_bits();
    if (random_bits() & 1)
        bits = (int64_t)bits >> (63 - random_bits() % type->bits);
    return from_bits(type, bits);
}

static size_t real_edges(const Type *type, Value *edges) {
    Value tiny = ulp(type, 0), normal = ldexpl(1, type->least_exponent), step = ulp(type, 1), whole = 1 / step;
    // The last two are the float and the double that lie closest to a multiple of pi / 2.
    Value sizes[] = {
        0, tiny, 3 * tiny, normal - tiny, normal, 1 / greatest(type) + tiny, 0x1p-25, 0x1p-14, 0.25, 0.5 - step / 4,
        0.5, 1 - step / 2, 1, 1 + step, 1.5, 2, 2.5, 3, 4, 8, 27, 127.5, 128, 255.5, 32767.5, 65504, 65520, 65535.5,
        whole - 0.5, whole, whole + 1, 2 * whole - 1, 0x1p31, 0x1p32, 0x1p63, 0x1p64, logl(greatest(type)),
        logl(greatest(type)) + M_LN2l, -logl(tiny), greatest(type), INFINITY, NAN, 0x1.f37c8ap+95,
        0x1.6ac5b262ca1ffp+849,
    };
    size_t count = 0;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++, count += 2) {
        edges[count] = from_bits(type, bits_of(type, sizes[i]));
        edges[count + 1] = -edges[count];
    }
    return count;
}

size_t edge_values(const Type *type, Value *edges) {
    if (type->digits)
        return real_edges(type, edges);
    int shifts[] = {0, 1, 2, 7, 8, 15, 16, 24, 31, 32, 53, 63};
    size_t count = 0;
    for (size_t i = 0; i < sizeof shifts / sizeof *shifts && shifts[i] < type->bits; i++) {
        for (int offset = -1; offset <= 1; offset++) {
            edges[count++] = from_bits(type, (1ULL << shifts[i]) + offset);
            edges[count++] = from_bits(type, -(1ULL << shifts[i]) + offset);
        }
    }
    return count;
}

void *allocate(size_t size) { return memset(aligned_alloc(128, (size + 127) / 128 * 128), 0, size); }
