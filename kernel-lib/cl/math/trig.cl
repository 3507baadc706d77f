// Trigonometric functions.
// Types: float double
// Widths: all

#include "include/scalar_math.h"

#if N == 1
#include "include/trig_core.h"

// Of an angle in half turns.
HELPER S sine(Angle angle) {
    S r = angle.rest, z = r * r;
    return alternate(madd(r * z, wide_sin_series(z), r), angle.units);
}

BUILTIN S sin(S x) { return times_sign(sine(reduce(ABS(x), 1, false)), x); }
BUILTIN S cos(S x) { return sine(reduce(ABS(x), 1, true)); }

BUILTIN S sincos(S x, private S *cosine) {
    Phase both = phase(reduce(ABS(x), 2, false));
    *cosine = both.cosine;
    return times_sign(both.sine, x);
}

BUILTIN S tan(S x) {
    Phase both = phase(reduce(ABS(x), 2, false));
    return times_sign(both.sine / both.cosine, x);
}

// Of pi a. Its zeros are positive.
HELPER Phase half_turns(S a) {
    a = madd(floor(a * (S)0.5), (S)-2, a);
    S tagged = madd(a, (S)2, ROUNDER), rest = madd(tagged - ROUNDER, (S)-0.5, a);
    Phase both = phase((Angle){BITS_OF(tagged), madd(rest, PI_1, rest * PI_2)});
    return (Phase){both.sine + 0, both.cosine + 0};
}

BUILTIN S sinpi(S x) { return times_sign(half_turns(ABS(x)).sine, x); }
BUILTIN S cospi(S x) { return half_turns(ABS(x)).cosine; }

BUILTIN S tanpi(S x) {
    Phase both = half_turns(ABS(x));
    return times_sign(both.sine / both.cosine, x);
}
#endif

EXPAND_UNARY(sin)
EXPAND_UNARY(cos)
EXPAND_UNARY_WITH_OUTPUT(sincos, S)
EXPAND_UNARY(tan)
EXPAND_UNARY(sinpi)
EXPAND_UNARY(cospi)
EXPAND_UNARY(tanpi)
