// fma, exact on ISAs that lack the instruction too.
// Types: float double
// Widths: all

#include "include/real.h"
#include "include/expand.h"

#if N == 1
#include "include/exact.h"

#if BITS(S) == 32
BUILTIN S fma(S a, S b, S c) { return fused(a, b, c); }
#else
HELPER bool is_moderate(S x) { return (x == 0) | ((ABS(x) > 0x1p-400) & (ABS(x) < 0x1p400)); }

// Works on the significands, where nothing overflows or underflows, and scales the result back.
HELPER S fused_at_extremes(S a, S b, S c) {
    int a_power, b_power, c_power;
    S a_digits = frexp(a, &a_power), b_digits = frexp(b, &b_power), c_digits = frexp(c, &c_power);
    int power = a_power + b_power, gap = c_power - power;
    // Far below the product, all that counts of c is its sign.
    S addend = c_digits * power_of_two((long)MIN(MAX(gap, -200), 200));
    Pair product = exact_product(a_digits, b_digits), sum = exact_sum(addend, product.hi);
    sum = exact_sum(sum.hi, sum_rounded_to_odd(sum.lo, product.lo));

    // Scaling into the denormals rounds again, which is wrong only if it meets a tie that the exact
    // sum misses.
    S result = ldexp(sum.hi, power), lost = sum.hi - ldexp(result, -power);
    bool false_tie = (ABS(lost) == ldexp(0.5, -1074 - power)) & (lost * sum.lo > 0);
    result = false_tie ? result + COPYSIGN(0x1p-1074, lost) : result;

    bool finite_factors = (ABS(a) < INF) & (ABS(b) < INF);
    if (!finite_factors | (a == 0) | (b == 0))
        return a * b + c;
    return !(ABS(c) < INF) | ((gap > 200) & (c != 0)) ? c : result;
}

BUILTIN S fma(S a, S b, S c) {
    S result = fused(a, b, c);
    if (__clbake_has_fma())
        return result;
    // A zero is exact, and the plain expression knows its sign.
    result = result == 0 ? a * b + c : result;
    if (RARELY(!(is_moderate(a) & is_moderate(b) & is_moderate(c))))
        result = fused_at_extremes(a, b, c);
    return result;
}
#endif

#else
BUILTIN T fma(T a, T b, T c) {
    if (__clbake_has_fma())
        return __builtin_elementwise_fma(a, b, c);
    STEPS(SHIFT_IN(a, fma(FIRST(a), FIRST(b), FIRST(c))); ROTATE(b); ROTATE(c))
    return a;
}
#endif
