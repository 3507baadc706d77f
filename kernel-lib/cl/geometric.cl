// Geometric functions.
// Types: float double
// Widths: all

#if N <= 4
#include "include/real.h"

#define PRODUCT(selector) sum = madd(a selector, b selector, sum)
HELPER S inner(T a, T b) {
    S sum = -(S)0;
    ELEMENTS(PRODUCT, ;);
    return sum;
}

#if N == 1
// Whether a sum of squares overflowed, or is small enough to have lost bits to underflow.
HELPER bool is_extreme(S squares) { return (squares < LEAST_NORMAL * ALL_INTEGERS) | (squares == INF); }
HELPER S rescaling(S squares) { return squares < 1 ? BY_PRECISION(0x1p100, 0x1p700) : BY_PRECISION(0x1p-66, 0x1p-514); }
#endif

BUILTIN S dot(T a, T b) { return inner(a, b); }

BUILTIN S length(T p) {
#if N == 1
    return ABS(p);
#else
    S squares = inner(p, p), result = SQRT(squares);
    if (RARELY(is_extreme(squares))) {
        S scale = rescaling(squares);
        result = SQRT(inner(p * scale, p * scale)) / scale;
    }
    return result;
#endif
}

BUILTIN S distance(T a, T b) { return length(a - b); }

BUILTIN T normalize(T p) {
    S squares = inner(p, p);
    if (RARELY(is_extreme(squares))) {
        p *= rescaling(squares);
        // Infinite elements count as ones, and the rest then as zeros.
        if (inner(p, p) == INF)
            p = COPYSIGN(ABS(p) == INF ? (T)1 : (T)0, p);
        squares = inner(p, p);
        squares = squares == 0 ? 1 : squares;
    }
    return N == 1 ? p / SQRT(squares) : p * (1 / SQRT(squares));
}

#if N >= 3
BUILTIN T cross(T a, T b) {
    T result = 0;
    result.xyz = madd(a.yzx, b.zxy, -(a.zxy * b.yzx));
    return result;
}
#endif

#if BITS(S) == 32
BUILTIN S fast_length(T p) { return SQRT(inner(p, p)); }
BUILTIN S fast_distance(T a, T b) { return SQRT(inner(a - b, a - b)); }

BUILTIN T fast_normalize(T p) {
    S squares = inner(p, p);
    return p * (squares == 0 ? 1 : 1 / SQRT(squares));
}
#endif
#endif
