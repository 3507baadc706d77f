// The steps of a logarithm: x = 2^exponent (1 + fraction), and a series in the fraction.
#pragma once

typedef struct {
    S exponent;
    S fraction; // From sqrt(1/2) - 1 to sqrt(2) - 1
} LogParts;

HELPER bool is_positive_normal(S x) {
    return BITS_OF(x) - BITS_OF(LEAST_NORMAL) < BITS_OF(INF) - BITS_OF(LEAST_NORMAL);
}

HELPER LogParts split_normal(S x) {
    U distance = BITS_OF(x) - BITS_OF(M_SQRT1_2);
    S fraction = FROM_BITS((distance & FRACTION_MASK) + BITS_OF(M_SQRT1_2)) - 1;
#if BITS(S) == 32
    return (LogParts){(S)(AS(I, distance) >> FRACTION_BITS), fraction};
#else
    // AVX2 has neither a signed 64-bit shift nor a conversion from long.
    S tagged = FROM_BITS((distance + BITS_OF(1)) >> FRACTION_BITS | BITS_OF(ALL_INTEGERS));
    return (LogParts){tagged - (ALL_INTEGERS + BIAS), fraction};
#endif
}

// For a finite x above zero.
HELPER LogParts split_positive(S x) {
    LogParts parts = split_normal(x < LEAST_NORMAL ? x * ALL_INTEGERS : x);
    parts.exponent -= x < LEAST_NORMAL ? FRACTION_BITS : 0;
    return parts;
}

// Where the logarithm is not finite, the exponent is that result, and it then swamps the series.
HELPER LogParts split_any(S x) {
    LogParts parts = split_normal(x);
    if (RARELY(!is_positive_normal(x))) {
        parts = split_positive(x);
        S special = x < 0 ? QUIET_NAN : x;
        special = x == 0 ? -INF : special;
        parts.exponent = (x > 0) & (x < INF) ? parts.exponent : special;
    }
    return parts;
}

// log1p(f) = f + a b, for a fraction f. The caller decides where the product is rounded.
typedef struct {
    S a, b;
} LogTail;

HELPER LogTail log_tail(S f) {
#if BITS(S) == 32
    return (LogTail){f * f, log1p_series(f)};
#else
    // 2 atanh(s) with 2s = f - s f, so that the rounding of s touches only the smaller term.
    S s = f / (f + 2), z = s * s;
    return (LogTail){s, madd(z + z, atanh_series(z), -f)};
#endif
}

HELPER S small_log1p(S f) {
    LogTail tail = log_tail(f);
    return madd(tail.a, tail.b, f);
}

// The logarithm as 2 atanh(s), with enough extra bits for a product that reaches EXP_LIMIT.
HELPER Pair precise_log(LogParts x) {
    S f = x.fraction, s = f / (f + 2), z = s * s;
    // What the rounding of s took from 2 atanh(s).
    S lost = residual(madd(s, (S)-2, f), s, f) * (1 - s);
    Pair sum = ordered_sum(x.exponent * LN2_1, s + s);
#if BITS(S) == 32
    S rest = madd((s + s) * z, atanh_series(z), lost);
#else
    Pair square = exact_product(s, s), cube = exact_product(z, s), third = exact_product(cube.hi, TWO_THIRDS_1);
    S beyond_cube = madd(cube.hi * z, atanh_tail(z), madd(square.lo, s, cube.lo));
    S rest = madd(beyond_cube, TWO_THIRDS_1, madd(cube.hi, TWO_THIRDS_2, madd(lost, z, lost) + third.lo));
    Pair larger = ordered_sum(sum.hi, third.hi);
    sum = (Pair){larger.hi, sum.lo + larger.lo};
#endif
    return ordered_sum(sum.hi, madd(x.exponent, LN2_2, sum.lo) + rest);
}
