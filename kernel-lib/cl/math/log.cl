// Logarithms and inverse hyperbolic functions.
// Types: float double
// Widths: all

#include "include/scalar_math.h"

#if N == 1
#include "include/log_core.h"

BUILTIN S log(S x) {
    LogParts parts = split_any(x);
    return madd(parts.exponent, (S)M_LN2, small_log1p(parts.fraction));
}

BUILTIN S log2(S x) {
    LogParts parts = split_any(x);
    return madd(small_log1p(parts.fraction), (S)M_LOG2E, parts.exponent);
}

BUILTIN S log10(S x) {
    LogParts parts = split_any(x);
    return madd(parts.exponent, LOG10_2_1 + LOG10_2_2, small_log1p(parts.fraction) * (S)M_LOG10E);
}

// log(2^doublings (1 + x)), for x >= -1. Anything else gives a NaN.
HELPER S scaled_log1p(S x, S doublings) {
    Pair sum = exact_sum((S)1, x);
    LogParts parts = split_normal(sum.hi);
    LogTail tail = log_tail(parts.fraction);
    S exponent = parts.exponent + doublings;
    S small = madd(tail.a, tail.b, madd(exponent, LN2_2, sum.lo / sum.hi));
    S result = madd(exponent, LN2_1, parts.fraction + small);
    return x == -1 ? -INF : x < -1 ? QUIET_NAN : x < INF ? result : x;
}

BUILTIN S log1p(S x) { return COPYSIGN(scaled_log1p(x, (S)0), x); }

// From here on, x^2 + 1 is x^2, and asinh and acosh are log(2x).
#define LARGE ((S)0x1p60)

BUILTIN S asinh(S x) {
    S a = ABS(x), grown = a + a * a / (1 + SQRT(madd(a, a, (S)1)));
    return COPYSIGN(scaled_log1p(a < LARGE ? grown : a, a < LARGE ? (S)0 : (S)1), x);
}

BUILTIN S acosh(S x) {
    S t = x - 1, grown = t + SQRT(madd(t, t, t + t));
    return scaled_log1p(x < 1 ? QUIET_NAN : x < LARGE ? grown : x, x < LARGE ? (S)0 : (S)1);
}

BUILTIN S atanh(S x) {
    S a = ABS(x), result = (S)0.5 * scaled_log1p((a + a) / (1 - a), (S)0);
    return COPYSIGN(result, x);
}
#endif

EXPAND_UNARY(log)
EXPAND_UNARY(log2)
EXPAND_UNARY(log10)
EXPAND_UNARY(log1p)
EXPAND_UNARY(asinh)
EXPAND_UNARY(acosh)
EXPAND_UNARY(atanh)
