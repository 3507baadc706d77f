// Rounding to integers, and splitting at the point.
// Types: float double
// Widths: all

#include "include/real.h"

HELPER T nearest(T x) {
    T size = ABS(x);
    return size < ALL_INTEGERS ? COPYSIGN((size + ALL_INTEGERS) - ALL_INTEGERS, x) : x;
}

HELPER T downward(T x) {
    T near = nearest(x);
    return near > x ? near - 1 : near;
}

#define ROUNDING(name, instruction, software)                                                        \
    BUILTIN T name(T x) {                                                                            \
        if (__clbake_has_rounding())                                                                 \
            return instruction(x);                                                                   \
        return software;                                                                             \
    }
ROUNDING(rint, __builtin_elementwise_rint, nearest(x))
ROUNDING(floor, __builtin_elementwise_floor, downward(x))
ROUNDING(ceil, __builtin_elementwise_ceil, -downward(-x))
ROUNDING(trunc, __builtin_elementwise_trunc, COPYSIGN(downward(ABS(x)), x))

// Adding one half itself would round the value just under it up to one.
BUILTIN T round(T x) { return trunc(x + COPYSIGN(FROM_BITS(BITS_OF(0.5) - 1), x)); }

#define SPLITS(space)                                                                                \
    BUILTIN T modf(T x, space T *whole) {                                                            \
        T integer = *whole = trunc(x);                                                               \
        return COPYSIGN(x == integer ? (T)0 : x - integer, x);                                       \
    }                                                                                                \
    BUILTIN T fract(T x, space T *whole) {                                                           \
        T integer = *whole = floor(x), part = at_most(x - integer, FROM_BITS(BITS_OF(1) - 1));       \
        return (x == 0) | (ABS(x) == INF) ? COPYSIGN(0, x) : part;                                   \
    }
EACH_WRITABLE_SPACE(SPLITS)
