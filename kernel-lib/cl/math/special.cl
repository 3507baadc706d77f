// The error and gamma functions.
// Types: float double
// Widths: all

#include "include/scalar_math.h"

#if N == 1
#include "include/exp_core.h"
#include "include/log_core.h"

BUILTIN S erf(S x) {
    S a = at_most(ABS(x), BY_PRECISION(4, 6));
    return COPYSIGN(moderate_expm1(a * erf_series(a)), x);
}

BUILTIN S erfc(S x) {
    S a = at_most(ABS(x), BY_PRECISION(10.5, 27.5)), centre = BY_PRECISION(2, 4);
    Pair square = exact_product(a, a);
    ExpParts parts = split_by_ln2(-square.hi);
    S factor = erfc_series((a - centre) / (a + centre)) / madd(a, (S)2, (S)1);
    S tail = scaled(small_exp(parts.rest - square.lo) * factor, parts.tagged);
    return x < 0 ? 2 - tail : tail;
}

// Stirling's formula at w = a + 3, then the recurrence back to a, or the reflection to -a.
BUILTIN S tgamma(S x) {
    S a = at_most(ABS(x), BY_PRECISION(45, 190));
    Pair w = exact_sum(a, (S)3), logarithm = precise_log(split_normal(w.hi));
    S inverse = 1 / w.hi;
    Pair product = exact_product(logarithm.hi, w.hi - (S)0.5), exponent = exact_sum(product.hi, -w.hi);
    S digamma = madd(inverse, (S)-0.5, logarithm.hi);
    exponent.lo += madd(w.lo, digamma, madd(logarithm.lo, w.hi - (S)0.5, product.lo));

    bool reflected = x < 0;
    S sine = sinpi(x), series = stirling_series(inverse), rising = (a + 1) * (a + 2);
    ExpParts parts = split_by_ln2(reflected ? -exponent.hi : exponent.hi);
    S growth = small_exp(parts.rest + (reflected ? -exponent.lo : exponent.lo));
    // The quarter keeps the quotient finite for the least a whose result is.
    S above = reflected ? (S)(M_PI / 4) * rising : (S)0.25 * series;
    S below = reflected ? sine * series : COPYSIGN(a, x) * rising;
    S result = scaled(growth * above / below, parts.tagged + 2);
    return reflected & (sine == 0) ? QUIET_NAN : result;
}

// Near the zeros on the negative axis, the error is small only in absolute terms.
BUILTIN S lgamma_r(S x, private int *sign) {
    S a = ABS(x), log_a = log(a), sine = sinpi(x);
    // lgamma(a) from one up, and lgamma(1 + a) below.
    S t = a < 1 ? a : a - 1, near = t * (t - 1) * lgamma_series((t - (S)0.75) / (t + (S)2.75));
    S far = madd(a - (S)0.5, log_a - 1, log(stirling_series(1 / a)) - (S)0.5);
    S core = a < 3 ? near + 0 : far;

    S reflection = -log(ABS(sine) * (S)M_1_PI) - (a < 1 ? core : core + log_a);
    bool is_pole = (x <= 0) & !(ABS(sine) > 0);
    *sign = is_pole | (x != x) ? 0 : (x < 0) & (sine < 0) ? -1 : 1;
    return is_pole ? INF : x < 0 ? reflection : a < 1 ? core - log_a : core;
}

BUILTIN S lgamma(S x) {
    int sign;
    return lgamma_r(x, &sign);
}
#endif

EXPAND_UNARY(erf)
EXPAND_UNARY(erfc)
EXPAND_UNARY(tgamma)
EXPAND_UNARY(lgamma)
EXPAND_UNARY_WITH_OUTPUT(lgamma_r, int)
