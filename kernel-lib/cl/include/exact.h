// Error-free scalar arithmetic, for operands that neither overflow nor underflow on the way.
// Each function gives the same bits with and without a fused multiply-add instruction.
#pragma once

// The unevaluated sum hi + lo.
typedef struct {
    S hi, lo;
} Pair;

// Needs |a| >= |b|, or a == 0.
HELPER Pair ordered_sum(S a, S b) {
    S hi = a + b;
    return (Pair){hi, (a - hi) + b};
}

HELPER Pair exact_sum(S a, S b) {
    S hi = a + b, b_part = hi - a;
    return (Pair){hi, (a - (hi - b_part)) + (b - b_part)};
}

// Veltkamp's split into halves whose products are exact.
HELPER Pair halves(S x) {
    S spread = x * (S)(BIT((DIGITS(S) + 1) / 2) + 1), hi = spread - (spread - x);
    return (Pair){hi, x - hi};
}

HELPER Pair exact_product(S a, S b) {
    S hi = a * b;
    if (__clbake_has_fma())
        return (Pair){hi, __builtin_elementwise_fma(a, b, -hi)};
    Pair x = halves(a), y = halves(b);
    return (Pair){hi, (((x.hi * y.hi - hi) + x.hi * y.lo) + x.lo * y.hi) + x.lo * y.lo};
}

// c - a * b with one rounding, where a * b is zero or within a factor of two of c.
HELPER S residual(S c, S a, S b) {
    if (__clbake_has_fma())
        return __builtin_elementwise_fma(-a, b, c);
    Pair product = exact_product(a, b);
    return (c - product.hi) - product.lo;
}

// a + b, rounded to the neighbour with an odd last bit if inexact. A later, coarser rounding of it
// is then that of the exact sum.
HELPER double sum_rounded_to_odd(double a, double b) {
    double sum = a + b, b_part = sum - a, error = (a - (sum - b_part)) + (b - b_part);
    ulong rounded_away = (as_ulong(sum) ^ as_ulong(error)) >> 63;
    return ABS(error) > 0 ? as_double((as_ulong(sum) - rounded_away) | 1) : sum;
}

// a * b + c with one rounding. For float, this holds for all operands.
HELPER S fused(S a, S b, S c) {
    if (__clbake_has_fma())
        return __builtin_elementwise_fma(a, b, c);
#if BITS(S) == 32
    return (float)sum_rounded_to_odd((double)a * b, c);
#else
    // Boldo and Melquiond's emulation.
    Pair product = exact_product(a, b), sum = exact_sum(c, product.hi);
    return sum.hi + sum_rounded_to_odd(sum.lo, product.lo);
#endif
}
