// cl_khr_fp16's maths, common, geometric and relational functions. Nearly all round a float result.
// Types: half
// Widths: all

#include "include/half_calls.h"

#define INTS VECTOR(int)
#define BITS_OF(x) AS(U, x)
#define MAGNITUDE(x) (U)(BITS_OF(x) & (U)0x7fff)

// Defining an overload hides clang's own declarations of that name.
#define UNARY(name) BUILTIN FLOATS name(FLOATS); BUILTIN T name(T x) { return NARROW(name(WIDE(x))); }
UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh)
UNARY(atanpi) UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(degrees) UNARY(erf)
UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(floor) UNARY(lgamma) UNARY(log)
UNARY(log2) UNARY(log10) UNARY(log1p) UNARY(logb) UNARY(radians) UNARY(rint) UNARY(round) UNARY(rsqrt)
UNARY(sign) UNARY(sin) UNARY(sinh) UNARY(sinpi) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tanpi)
UNARY(tgamma) UNARY(trunc)

#define BINARY(name) BUILTIN FLOATS name(FLOATS, FLOATS); BUILTIN T name(T x, T y) { return NARROW(name(WIDE(x), WIDE(y))); }
BINARY(atan2) BINARY(atan2pi) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(max)
BINARY(maxmag) BINARY(min) BINARY(minmag) BINARY(pow) BINARY(powr) BINARY(remainder) BINARY(step)

#define TERNARY(name)                                                                                \
    BUILTIN FLOATS name(FLOATS, FLOATS, FLOATS);                                                     \
    BUILTIN T name(T x, T y, T z) { return NARROW(name(WIDE(x), WIDE(y), WIDE(z))); }
TERNARY(clamp) TERNARY(mad) TERNARY(mix) TERNARY(smoothstep)

#define WITH_INTEGER(name)                                                                           \
    BUILTIN FLOATS name(FLOATS, INTS);                                                               \
    BUILTIN T name(T x, INTS n) { return NARROW(name(WIDE(x), n)); }
WITH_INTEGER(ldexp) WITH_INTEGER(pown) WITH_INTEGER(rootn)

BUILTIN INTS ilogb(FLOATS);
BUILTIN INTS ilogb(T x) { return ilogb(WIDE(x)); }
BUILTIN T fabs(T x) { return AS(T, MAGNITUDE(x)); }
BUILTIN T copysign(T x, T y) { return AS(T, (U)(MAGNITUDE(x) | (BITS_OF(y) & (U)0x8000))); }
BUILTIN T nan(U code) { return AS(T, (U)(code | (U)0x7e00)); }

// The product is exact in a float. Rounding the sum to odd keeps the second rounding right.
BUILTIN T fma(T a, T b, T c) {
    FLOATS product = WIDE(a) * WIDE(b), addend = WIDE(c), sum = product + addend, part = sum - product;
    FLOATS lost = (product - (sum - part)) + (addend - part);
    INTS bits = AS(INTS, sum), toward = (bits ^ AS(INTS, lost)) >> 31;
    return NARROW(ABS(lost) > 0 ? AS(FLOATS, (bits + toward) | 1) : sum);
}

BUILTIN T nextafter(T x, T y) {
    FLOATS from = WIDE(x), to = WIDE(y);
    INTS bits = CAST(INTS, BITS_OF(x)), target = CAST(INTS, BITS_OF(y));
    INTS next = from == 0 ? (target & 0x8000) | 1 : (from < to) == (from > 0) ? bits + 1 : bits - 1;
    return AS(T, CAST(U, (from < to) | (from > to) ? next : from == to ? target : (INTS)0x7e00));
}

#define SECOND_RESULT(name, type, wide_type, space, first, second)                                   \
    BUILTIN FLOATS name(FLOATS, private wide_type *);                                                \
    BUILTIN T name(T x, space type *out) {                                                           \
        wide_type other;                                                                             \
        FLOATS result = name(WIDE(x), &other);                                                       \
        *out = second(other);                                                                        \
        return NARROW(first);                                                                        \
    }
#define SECOND_RESULTS(space)                                                                        \
    SECOND_RESULT(frexp, INTS, INTS, space, result, )                                                \
    SECOND_RESULT(lgamma_r, INTS, INTS, space, result, )                                             \
    SECOND_RESULT(modf, T, FLOATS, space, result, NARROW)                                            \
    SECOND_RESULT(sincos, T, FLOATS, space, result, NARROW)                                          \
    SECOND_RESULT(fract, T, FLOATS, space, result > 0x1.ffcp-1f ? (FLOATS)0x1.ffcp-1f : result, NARROW) \
    BUILTIN FLOATS remquo(FLOATS, FLOATS, private INTS *);                                           \
    BUILTIN T remquo(T x, T y, space INTS *out) {                                                    \
        INTS quotient;                                                                               \
        FLOATS result = remquo(WIDE(x), WIDE(y), &quotient);                                         \
        *out = quotient;                                                                             \
        return NARROW(result);                                                                       \
    }
EACH_WRITABLE_SPACE(SECOND_RESULTS)

#undef TRUTH
#if N == 1
#define TRUTH int
#else
#define TRUTH I
#include "include/scalar_arguments.h"
BUILTIN T ldexp(T x, int n) { return ldexp(x, (INTS)n); }
#endif

#define COMPARISON(name)                                                                             \
    BUILTIN INTS name(FLOATS, FLOATS);                                                               \
    BUILTIN TRUTH name(T x, T y) { return CAST(TRUTH, name(WIDE(x), WIDE(y))); }
COMPARISON(isequal) COMPARISON(isnotequal) COMPARISON(isgreater) COMPARISON(isgreaterequal) COMPARISON(isless)
COMPARISON(islessequal) COMPARISON(islessgreater) COMPARISON(isordered) COMPARISON(isunordered)
BUILTIN TRUTH isfinite(T x) { return MAGNITUDE(x) < (U)0x7c00; }
BUILTIN TRUTH isinf(T x) { return MAGNITUDE(x) == (U)0x7c00; }
BUILTIN TRUTH isnan(T x) { return MAGNITUDE(x) > (U)0x7c00; }
BUILTIN TRUTH isnormal(T x) { return (MAGNITUDE(x) >= (U)0x0400) & isfinite(x); }
BUILTIN TRUTH signbit(T x) { return AS(I, x) < (I)0; }

#if N <= 4
BUILTIN float dot(FLOATS, FLOATS), length(FLOATS), distance(FLOATS, FLOATS);
#define SCALAR(x) AS(half, TO_HALF(_rte)(x))
BUILTIN S dot(T a, T b) { return SCALAR(dot(WIDE(a), WIDE(b))); }
BUILTIN S length(T p) { return SCALAR(length(WIDE(p))); }
BUILTIN S distance(T a, T b) { return SCALAR(distance(WIDE(a), WIDE(b))); }
UNARY(normalize)
#if N >= 3
BINARY(cross)
#endif
#endif
