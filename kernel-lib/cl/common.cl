// Common functions, and the maths that is a few whole-vector operations.
// Types: float double
// Widths: all

#include "include/real.h"

BUILTIN T fabs(T x) { return ABS(x); }
BUILTIN T copysign(T x, T y) { return COPYSIGN(x, y); }
BUILTIN T mad(T a, T b, T c) { return madd(a, b, c); }
BUILTIN T sqrt(T x) { return SQRT(x); }
BUILTIN T rsqrt(T x) { return (S)1 / SQRT(x); }

// With a constant y, each of these is one instruction.
HELPER T larger(T x, T y) {
    T ordered = x > y ? x : y;
    return y == y ? ordered : x;
}
HELPER T smaller(T x, T y) {
    T ordered = x < y ? x : y;
    return y == y ? ordered : x;
}

BUILTIN T fmax(T x, T y) { return larger(x, y); }
BUILTIN T fmin(T x, T y) { return smaller(x, y); }
BUILTIN T max(T x, T y) { return at_least(x, y); }
BUILTIN T min(T x, T y) { return at_most(x, y); }
BUILTIN T clamp(T x, T low, T high) { return smaller(larger(x, low), high); }
BUILTIN T maxmag(T x, T y) { return larger(ABS(y) > ABS(x) ? y : x, ABS(x) > ABS(y) ? x : y); }
BUILTIN T minmag(T x, T y) { return smaller(ABS(y) < ABS(x) ? y : x, ABS(x) < ABS(y) ? x : y); }
BUILTIN T fdim(T x, T y) { return x <= y ? (T)0 : x - y; }

BUILTIN T degrees(T radians) { return radians * (S)(180 / M_PI); }
BUILTIN T radians(T degrees) { return degrees * (S)(M_PI / 180); }
BUILTIN T mix(T x, T y, T a) { return madd(y - x, a, x); }
BUILTIN T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }
BUILTIN T sign(T x) { return x == x ? COPYSIGN(x == 0 ? (T)0 : (T)1, x) : (T)0; }

BUILTIN T smoothstep(T edge0, T edge1, T x) {
    T t = smaller(larger((x - edge0) / (edge1 - edge0), (T)0), (T)1);
    return t * t * madd(t, (T)-2, (T)3);
}

#include "include/scalar_arguments.h"
