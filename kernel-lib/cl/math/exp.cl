// Exponentials and hyperbolic functions.
// Types: float double
// Widths: all

#include "include/scalar_math.h"

#if N == 1
#include "include/exp_core.h"

HELPER S within(S x, S limit) { return at_most(at_least(x, -limit), limit); }

BUILTIN S exp(S x) {
    ExpParts parts = split_by_ln2(within(x, EXP_LIMIT));
    return scaled(small_exp(parts.rest), parts.tagged);
}

BUILTIN S exp2(S x) {
    x = within(x, BY_PRECISION(152, 1077));
    S tagged = x + EXP_ROUNDER, r = x - (tagged - EXP_ROUNDER);
    return scaled(madd(exp2_series(r), r, (S)1), tagged);
}

BUILTIN S exp10(S x) {
    ExpParts parts = split_by(within(x, BY_PRECISION(46, 325)), (S)(M_LN10 / M_LN2), LOG10_2_1, LOG10_2_2);
    return scaled(madd(exp10_series(parts.rest), parts.rest, (S)1), parts.tagged);
}

BUILTIN S expm1(S x) {
    ExpParts parts = split_by_ln2(at_most(at_least(x, (S)-40), BY_PRECISION(89, 710)));
    // 2^n may overflow where the result does not, so this works on halves.
    S scale = normal_scale(parts.tagged - 1), halved = madd(small_expm1(parts.rest), scale, scale - (S)0.5);
    return ABS(x) < (S)0x1p-60 ? x : halved + halved;
}

// (exp(a) + sign exp(-a)) / 2, from the even and odd parts of exp(r), with no division.
HELPER S hyperbolic(S a, S sign) {
    ExpParts parts = split_by_ln2(at_most(a, BY_PRECISION(90, 711)));
    // From 2^64 on exp(-a) is nothing, and the rest of 2^n can wait until the end.
    S held = at_most(parts.tagged, EXP_ROUNDER + 64), postponed = normal_scale(parts.tagged - held + EXP_ROUNDER);
    S up = normal_scale(held - 1), down = sign * FROM_BITS(BITS_OF(0.25) + BITS_OF(1) - BITS_OF(up));
    S r = parts.rest, z = r * r, odd = madd(r * z, sinh_series(z), r);
    return (madd(up + down, z * cosh_series(z), (up - down) * odd) + (up + down)) * postponed;
}

BUILTIN S sinh(S x) { return COPYSIGN(hyperbolic(ABS(x), (S)-1), x); }
BUILTIN S cosh(S x) { return hyperbolic(ABS(x), (S)1); }

BUILTIN S tanh(S x) {
    S grown = moderate_expm1(at_most(2 * ABS(x), (S)40));
    return COPYSIGN(grown / (grown + 2), x);
}
#endif

EXPAND_UNARY(exp)
EXPAND_UNARY(exp2)
EXPAND_UNARY(exp10)
EXPAND_UNARY(expm1)
EXPAND_UNARY(sinh)
EXPAND_UNARY(cosh)
EXPAND_UNARY(tanh)
