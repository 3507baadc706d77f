// Exact remainders.
// Types: float double
// Widths: all

#include "include/scalar_math.h"

#if N == 1
typedef struct {
    S quotient, rest;
} Division;

// For a quotient small enough that its rounding is off by one at most.
HELPER Division divide_once(S a, S b) {
    S quotient = trunc(a / b), rest = fma(-quotient, b, a);
    rest = quotient == 0 ? a : rest;
    return rest < 0 ? (Division){quotient - 1, rest + b} : (Division){quotient, rest};
}

// Of magnitudes. The quotient is right modulo 128.
HELPER Division divide(S a, S b) {
    a = (a == INF) | (b == 0) ? QUIET_NAN : a;
    while (RARELY(a > b * (ALL_INTEGERS / 4))) {
        // b times a power of two, from 128 up, that takes away most of a's digits.
        S digits = b < LEAST_NORMAL ? b * ALL_INTEGERS : b;
        S aligned = FROM_BITS((BITS_OF(digits) & FRACTION_MASK) | (BITS_OF(a) & EXPONENT_MASK));
        a = divide_once(a, at_least(aligned * (8 / ALL_INTEGERS), 128 * b)).rest;
    }
    return divide_once(a, b);
}

BUILTIN S fmod(S x, S y) { return COPYSIGN(divide(ABS(x), ABS(y)).rest, x); }

BUILTIN S remquo(S x, S y, private int *quotient) {
    S b = ABS(y);
    Division division = divide(ABS(x), b);
    int count = BITS_OF(division.quotient + ALL_INTEGERS);
    S rest = division.rest, other = b - rest;
    bool round_up = (rest > other) | ((rest == other) & count);
    count = rest == rest ? (count + round_up) & 127 : 0;
    *quotient = (AS(I, x) ^ AS(I, y)) < 0 ? -count : count;
    return times_sign(round_up ? -other : rest, x);
}

BUILTIN S remainder(S x, S y) {
    int quotient;
    return remquo(x, y, &quotient);
}
#endif

EXPAND_BINARY(fmod, S)
EXPAND_BINARY(remainder, S)
EXPAND_WITH_OUTPUT(remquo, int, (T x, T y), (x, y), (FIRST(x), FIRST(y)), ROTATE(y))
