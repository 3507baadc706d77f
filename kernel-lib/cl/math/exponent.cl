// Functions of a number's representation.
// Types: float double
// Widths: all

#include "include/real.h"

#define INTS VECTOR(int)
#define IS_SPECIAL(x) ((x == 0) | !(ABS(x) < INF))

HELPER T normalised(T x) { return ABS(x) < LEAST_NORMAL ? x * ALL_INTEGERS : x; }

HELPER INTS exponent(T x) {
    I field = AS(I, ABS(normalised(x))) >> FRACTION_BITS;
    return CAST(INTS, field - (ABS(x) < LEAST_NORMAL ? (I)(BIAS + FRACTION_BITS) : (I)BIAS));
}

BUILTIN INTS ilogb(T x) {
    INTS special = MASK_FOR(int, x == 0) ? (INTS)FP_ILOGB0 : MASK_FOR(int, x == x) ? (INTS)INT_MAX : (INTS)FP_ILOGBNAN;
    return MASK_FOR(int, IS_SPECIAL(x)) ? special : exponent(x);
}

BUILTIN T logb(T x) {
    T special = x == 0 ? (T)-INF : ABS(x);
    return IS_SPECIAL(x) ? special : CAST(T, exponent(x));
}

#define FREXP(space)                                                                                 \
    BUILTIN T frexp(T x, space INTS *power) {                                                        \
        *power = MASK_FOR(int, IS_SPECIAL(x)) ? (INTS)0 : exponent(x) + 1;                           \
        return IS_SPECIAL(x) ? x : FROM_BITS((BITS_OF(normalised(x)) & ~EXPONENT_MASK) | BITS_OF(0.5)); \
    }
EACH_WRITABLE_SPACE(FREXP)

HELPER INTS normal_part(INTS n) { return MIN(MAX(n, (INTS)(1 - BIAS)), (INTS)BIAS); }

// The largest step comes last, so an earlier one rounds only where the result is zero anyway.
BUILTIN T ldexp(T x, INTS n) {
    INTS last = normal_part(n), middle = normal_part(n - last), first = normal_part(n - last - middle);
    return x * power_of_two(CAST(I, first)) * power_of_two(CAST(I, middle)) * power_of_two(CAST(I, last));
}
#if N > 1
BUILTIN T ldexp(T x, int n) { return ldexp(x, (INTS)n); }
#endif

BUILTIN T nan(U code) { return FROM_BITS((code & FRACTION_MASK) | BITS_OF(QUIET_NAN)); }

BUILTIN T nextafter(T x, T y) {
    T next = FROM_BITS((x < y) == (x > 0) ? BITS_OF(x) + 1 : BITS_OF(x) - 1);
    next = x == 0 ? COPYSIGN(FROM_BITS(1), y) : next;
    return (x < y) | (x > y) ? next : x == y ? y : x + y;
}
