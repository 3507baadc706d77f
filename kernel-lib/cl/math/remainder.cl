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

// Magnitudes with the same quotient modulo 128, and a remainder that is `scale` times as large.
typedef struct {
    S a, b, scale;
} Operands;

// Under a tiny divisor, a remainder on the way may be denormal where the last one is not.
HELPER Operands clear_of_denormals(S x, S y) {
    S a = ABS(x), b = ABS(y);
    if (__clbake_may_flush() && RARELY(b < LEAST_NORMAL * ALL_INTEGERS))
        return (Operands){divide(a, b * ALL_INTEGERS).rest * ALL_INTEGERS, b * ALL_INTEGERS, ALL_INTEGERS};
    return (Operands){a, b, 1};
}

BUILTIN S fmod(S x, S y) {
    Operands operands = clear_of_denormals(x, y);
    return COPYSIGN(divide(operands.a, operands.b).rest / operands.scale, x);
}

BUILTIN S remquo(S x, S y, private int *quotient) {
    Operands operands = clear_of_denormals(x, y);
    Division division = divide(operands.a, operands.b);
    int count = BITS_OF(division.quotient + ALL_INTEGERS);
    S rest = division.rest, other = operands.b - rest;
    bool round_up = (rest > other) | ((rest == other) & count);
    count = rest == rest ? (count + round_up) & 127 : 0;
    *quotient = (AS(I, x) ^ AS(I, y)) < 0 ? -count : count;
    return times_sign((round_up ? -other : rest) / operands.scale, x);
}

BUILTIN S remainder(S x, S y) {
    int quotient;
    return remquo(x, y, &quotient);
}
#endif

EXPAND_BINARY(fmod, S)
EXPAND_BINARY(remainder, S)
EXPAND_WITH_OUTPUT(remquo, int, (T x, T y), (x, y), (FIRST(x), FIRST(y)), ROTATE(y))
