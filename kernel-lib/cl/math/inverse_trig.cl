// Inverse trigonometric functions. Each works in a unit: `radian` and `half_turn` are their sizes.
// Types: float double
// Widths: all

#include "include/scalar_math.h"

#if N == 1
#define IN_RADIANS (S)1, (S)M_PI
#define IN_HALF_TURNS (S)M_1_PI, (S)1

// asin(a) up to one half, and acos(a) / 2 above it.
HELPER S folded_asin(S a) {
    bool folded = a > (S)0.5;
    S z = folded ? madd(a, (S)-0.5, (S)0.5) : a * a, s = folded ? SQRT(z) : a;
    return madd(s * z, asin_series(z), s);
}

HELPER S arcsine(S x, S radian, S half_turn) {
    S angle = folded_asin(ABS(x)) * radian;
    return COPYSIGN(ABS(x) > (S)0.5 ? madd(angle, (S)-2, half_turn / 2) : angle, x);
}

HELPER S arccosine(S x, S radian, S half_turn) {
    S angle = COPYSIGN(folded_asin(ABS(x)) * radian, x);
    return ABS(x) > (S)0.5 ? madd(angle, (S)2, x < 0 ? half_turn : 0) : half_turn / 2 - angle;
}

// Of a ratio from zero to one.
HELPER S small_atan(S t) {
    S z = t * t;
    return madd(t * z, atan_series(z), t);
}

HELPER S arctangent(S x, S radian, S half_turn) {
    S a = ABS(x), angle = small_atan(a > 1 ? 1 / a : a) * radian;
    // What pi / 2 lost in rounding. Without it, PyOpenCL's tests find the result too far from NumPy's.
    S lost = radian == 1 ? BY_PRECISION(-0x1.777a5cp-25, 0x1.1a62633145c07p-54) : 0;
    return COPYSIGN(a > 1 ? half_turn / 2 - (angle - lost) : angle, x);
}

HELPER S bearing(S y, S x, S radian, S half_turn) {
    bool steep = ABS(y) > ABS(x);
    S rise = steep ? ABS(x) : ABS(y), run = steep ? ABS(y) : ABS(x), angle = small_atan(rise / run) * radian;
    // Also for two zeros and two infinities, whose ratio is a NaN.
    angle = rise == run ? (run == 0 ? 0 : half_turn / 4) : angle;
    angle = times_sign(angle, x);
    S behind = AS(I, x) < 0 ? half_turn : 0;
    return COPYSIGN(steep ? half_turn / 2 - angle : behind + angle, y);
}

BUILTIN S asin(S x) { return arcsine(x, IN_RADIANS); }
BUILTIN S acos(S x) { return arccosine(x, IN_RADIANS); }
BUILTIN S atan(S x) { return arctangent(x, IN_RADIANS); }
BUILTIN S atan2(S y, S x) { return bearing(y, x, IN_RADIANS); }
BUILTIN S asinpi(S x) { return arcsine(x, IN_HALF_TURNS); }
BUILTIN S acospi(S x) { return arccosine(x, IN_HALF_TURNS); }
BUILTIN S atanpi(S x) { return arctangent(x, IN_HALF_TURNS); }
BUILTIN S atan2pi(S y, S x) { return bearing(y, x, IN_HALF_TURNS); }
#endif

EXPAND_UNARY(asin)
EXPAND_UNARY(acos)
EXPAND_UNARY(atan)
EXPAND_BINARY(atan2, S)
EXPAND_UNARY(asinpi)
EXPAND_UNARY(acospi)
EXPAND_UNARY(atanpi)
EXPAND_BINARY(atan2pi, S)
