// Powers and roots.
// Types: float double
// Widths: all

#include "include/scalar_math.h"

#if N == 1
#include "include/exp_core.h"
#include "include/log_core.h"

// Any exponent beyond this acts as an infinite one does.
#define HUGE_EXPONENT ((S)0x1p70)

// factor x^y. The rare cases only prepare these: a special result is the factor, with y = 0.
typedef struct {
    LogParts x;
    S y;
    S factor;
} Power;

HELPER Power ordinary(S x, S y) { return (Power){split_normal(x), y, 1}; }
HELPER bool is_ordinary(S x, S y) { return is_positive_normal(x) & (ABS(y) < HUGE_EXPONENT); }

// `sign` is what a negative x contributes: -1, 1, or a NaN where the power is not real.
HELPER Power unusual(S x, S y, S sign) {
    S a = ABS(x), extreme = y == 0 ? 1 : (a == 0) == (y < 0) ? INF : 0;
    bool is_extreme = (a == 0) | (a == INF), is_nan = ((x != x) & (y != 0)) | ((y != y) & (x != 1));
    S factor = AS(I, x) < 0 ? sign : 1;
    factor = is_nan ? QUIET_NAN : is_extreme ? (factor < 0 ? -extreme : extreme) : factor;
    S bounded = at_most(at_least(y, -HUGE_EXPONENT), HUGE_EXPONENT);
    return (Power){split_positive(a), is_extreme | (y != y) ? 0 : bounded, factor};
}

HELPER Pair times(Pair logarithm, S y) {
    Pair product = exact_product(logarithm.hi, y);
    return (Pair){product.hi, madd(logarithm.lo, y, product.lo)};
}

HELPER S evaluate(Power power) { return exp_of_pair(times(precise_log(power.x), power.y)) * power.factor; }

// For an exponent that is power.y (1 + excess).
HELPER S evaluate(Power power, S excess) {
    Pair product = times(precise_log(power.x), power.y);
    product.lo = madd(product.hi, excess, product.lo);
    return exp_of_pair(product) * power.factor;
}

BUILTIN S pow(S x, S y) {
    // Many kernels square with pow, and of negative numbers too. A constant y folds this test away.
    if (y == 2)
        return x * x;
    Power power = ordinary(x, y);
    if (RARELY(!is_ordinary(x, y))) {
        S halved = y * (S)0.5, whole = trunc(y), whole_half = trunc(halved);
        power = unusual(x, y, whole != y ? QUIET_NAN : whole_half == halved ? (S)1 : (S)-1);
    }
    return evaluate(power);
}

BUILTIN S powr(S x, S y) {
    Power power = ordinary(x, y);
    if (RARELY(!is_ordinary(x, y))) {
        power = unusual(ABS(x), y, (S)1);
        bool indeterminate = y == 0 ? (x == 0) | (x == INF) : (x == 1) & !(ABS(y) < INF);
        power.factor = indeterminate | !(x >= 0) ? QUIET_NAN : power.factor;
    }
    return evaluate(power);
}

// n / (S)n - 1, as a large n does not fit a float.
HELPER S rounding_of(int n) {
#if BITS(S) == 32
    Pair exact = ordered_sum((S)(n & ~0xff), (S)(n & 0xff));
    return n == 0 ? 0 : exact.lo / exact.hi;
#else
    return 0;
#endif
}

BUILTIN S pown(S x, int n) {
    if (n == 2)
        return x * x;
    Power power = ordinary(ABS(x), (S)n);
    if (RARELY(!is_positive_normal(ABS(x))))
        power = unusual(ABS(x), (S)n, (S)1);
    return times_sign(evaluate(power, rounding_of(n)), n & 1 ? x : 0);
}

BUILTIN S rootn(S x, int n) {
    S y = 1 / (S)n;
    Power power = ordinary(ABS(x), y);
    if (RARELY(!is_positive_normal(ABS(x))))
        power = unusual(ABS(x), y, (S)1);
    // Where n does not fit a float, the root is too near one for that to matter.
    S root = evaluate(power, residual((S)1, y, (S)n));
    return n & 1 ? COPYSIGN(root, x) : (n == 0) | (x < 0) ? QUIET_NAN : root;
}

// One of Halley's steps, which triples the correct digits.
HELPER S closer_cbrt(S root, S x) {
    S cube = root * root * root;
    return madd(root, (x - cube) / madd(cube, (S)2, x), root);
}

BUILTIN S cbrt(S x) {
    S a = ABS(x);
    LogParts parts = split_positive(a);
    S tagged = madd(parts.exponent, (S)1 / 3, EXP_ROUNDER);
    S reduced = (1 + parts.fraction) * normal_scale(madd(tagged - EXP_ROUNDER, (S)-3, parts.exponent) + EXP_ROUNDER);
    S root = closer_cbrt(cbrt_guess(reduced), reduced);
#if BITS(S) == 64
    root = closer_cbrt(root, reduced);
#endif
    return (a > 0) & (a < INF) ? COPYSIGN(root * normal_scale(tagged), x) : x;
}

BUILTIN S hypot(S x, S y) {
    S result = length((JOIN(S, 2))(x, y));
    return (ABS(x) == INF) | (ABS(y) == INF) ? INF : result;
}
#endif

EXPAND_BINARY(pow, S)
EXPAND_BINARY(powr, S)
EXPAND_BINARY(pown, int)
EXPAND_BINARY(rootn, int)
EXPAND_UNARY(cbrt)
EXPAND_BINARY(hypot, S)
