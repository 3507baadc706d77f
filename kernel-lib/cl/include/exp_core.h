// The steps of an exponential: x = n ln 2 + r, a polynomial in r, and scaling by 2^n.
#pragma once

// Leaves n + 2 BIAS in the low bits, which is the sum of the exponent fields of two factors of 2^n.
#define EXP_ROUNDER (ROUNDER + 2 * BIAS)

typedef struct {
    S tagged; // n + EXP_ROUNDER
    S rest;
} ExpParts;

// x = n (step_hi + step_lo) + rest
HELPER ExpParts split_by(S x, S inverse_step, S step_hi, S step_lo) {
    S tagged = madd(x, inverse_step, EXP_ROUNDER), n = tagged - EXP_ROUNDER;
    return (ExpParts){tagged, madd(n, -step_lo, madd(n, -step_hi, x))};
}

HELPER ExpParts split_by_ln2(S x) { return split_by(x, (S)M_LOG2E, LN2_1, LN2_2); }

// Of a sum whose first part is held within `limit`, where the exponential is still out of range.
HELPER ExpParts split_by_ln2(Pair x, S limit) {
    S hi = at_most(at_least(x.hi, -limit), limit);
    ExpParts parts = split_by_ln2(hi);
    parts.rest += hi == x.hi ? x.lo : 0;
    return parts;
}

// 2^n, for an n in the normal range.
HELPER S normal_scale(S tagged) { return FROM_BITS((BITS_OF(tagged) - BIAS) << FRACTION_BITS); }

// x 2^n in two steps, so that overflow and gradual underflow need no test. |n| < 2 BIAS - 2.
HELPER S scaled(S x, S tagged) {
    U first = BITS_OF(tagged) >> 1 << FRACTION_BITS, second = (BITS_OF(tagged) << FRACTION_BITS) - first;
    return x * FROM_BITS(first) * FROM_BITS(second);
}

HELPER S small_exp(S r) { return madd(exp_series(r), r, (S)1); }
HELPER S small_expm1(S r) { return madd(r * r, expm1_series(r), r); }

// Past this magnitude, exp is infinite or zero.
#define EXP_LIMIT BY_PRECISION(105, 747)

HELPER S exp_of_pair(Pair x) {
    ExpParts parts = split_by_ln2(x, EXP_LIMIT);
    return scaled(small_exp(parts.rest), parts.tagged);
}

// For an x whose exponential is a normal number.
HELPER S moderate_expm1(S x) {
    ExpParts parts = split_by_ln2(x);
    S scale = normal_scale(parts.tagged);
    return madd(small_expm1(parts.rest), scale, scale - 1);
}
