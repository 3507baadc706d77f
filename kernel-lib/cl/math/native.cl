// The native_ and half_ functions, which are the same: fewer good bits, in fewer steps.
// Types: float
// Widths: all

#include "include/scalar_math.h"

#if N == 1
#include "include/log_core.h"
#include "include/trig_core.h"

// Results below the least normal number are zero.
BUILTIN S native_exp2(S x) {
    x = at_most(at_least(x, (S)-BIAS), (S)(BIAS + 1));
    S n = floor(x), r = x - n;
    return madd(quick_exp2_series(r), r, (S)1) * FROM_BITS(BITS_OF(n + (ROUNDER + BIAS)) << FRACTION_BITS);
}

BUILTIN S native_log2(S x) {
    LogParts parts = split_any(x);
    return madd(quick_log2_series(parts.fraction), parts.fraction, parts.exponent);
}

BUILTIN S native_exp(S x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN S native_exp10(S x) { return native_exp2(x * (S)(M_LN10 / M_LN2)); }
BUILTIN S native_log(S x) { return native_log2(x) * M_LN2_F; }
BUILTIN S native_log10(S x) { return native_log2(x) * (S)(M_LN2 / M_LN10); }
BUILTIN S native_powr(S x, S y) { return native_exp2(y * native_log2(x)); }

// Past MODERATE_ANGLE the rest is no longer small. Only the bound keeps a sine within 1, and a tangent a number.
HELPER Angle reduce_quickly(S x, int per_half_turn, bool offset) {
    Angle angle = reduce_moderate(x, per_half_turn, offset);
    S bound = (S)1.61 / per_half_turn;
    return (Angle){angle.units, at_most(at_least(angle.rest, -bound), bound)};
}

HELPER S quick_sine(Angle angle) {
    S r = angle.rest, z = r * r;
    return alternate(madd(r * z, quick_sin_series(z), r), angle.units);
}

BUILTIN S native_sin(S x) { return quick_sine(reduce_quickly(x, 1, false)); }
BUILTIN S native_cos(S x) { return quick_sine(reduce_quickly(x, 1, true)); }

BUILTIN S native_tan(S x) {
    Phase both = phase(reduce_quickly(x, 2, false));
    return both.sine / both.cosine;
}
#endif

BUILTIN T native_divide(T x, T y) { return x / y; }
BUILTIN T native_recip(T x) { return (S)1 / x; }
BUILTIN T native_sqrt(T x) { return SQRT(x); }
BUILTIN T native_rsqrt(T x) { return (S)1 / SQRT(x); }

#define HALF_UNARY(name) BUILTIN T half_##name(T x) { return native_##name(x); }
#define HALF_BINARY(name) BUILTIN T half_##name(T x, T y) { return native_##name(x, y); }
#define HEAVY_UNARY(name) EXPAND_UNARY(native_##name) HALF_UNARY(name)
HEAVY_UNARY(exp)
HEAVY_UNARY(exp2)
HEAVY_UNARY(exp10)
HEAVY_UNARY(log)
HEAVY_UNARY(log2)
HEAVY_UNARY(log10)
HEAVY_UNARY(sin)
HEAVY_UNARY(cos)
HEAVY_UNARY(tan)
EXPAND_BINARY(native_powr, S)
HALF_BINARY(powr)
HALF_BINARY(divide)
HALF_UNARY(recip)
HALF_UNARY(sqrt)
HALF_UNARY(rsqrt)
