// Conversions to and from a half's bits. The kernel compiler builds `half` arithmetic from these.
// Types: ushort
// Widths: all

#include "include/directed.h"
#include "include/half_bits.h"
#include "include/half_calls.h"

BUILTIN FLOATS __clbake_from_half(T bits) { return float_from_half(bits); }
BUILTIN T TO_HALF(_rte)(FLOATS x) { return nearest_half(x); }

#define DIRECTED(mode)                                                                               \
    BUILTIN T TO_HALF(mode)(FLOATS x) {                                                              \
        T nearest = nearest_half(x);                                                                 \
        FLOATS back = float_from_half(nearest);                                                      \
        I bits = AS(I, nearest), above = CAST(I, back > x), below = CAST(I, back < x);               \
        (void)above, (void)below;                                                                    \
        return CAST(T, CORRECT##mode(bits, above, below));                                           \
    }
EACH_DIRECTION(DIRECTED)

// Rounding to odd first keeps the second rounding right.
BUILTIN FLOATS __clbake_float_rounded_to_odd(DOUBLES x) {
    // To a half, all tiny values are alike, and this one cannot be flushed.
    if (__clbake_may_flush())
        x = (x != 0) & (ABS(x) < FLT_MIN) ? __builtin_elementwise_copysign((DOUBLES)FLT_MIN, x) : x;
    FLOATS truncated = JOIN(JOIN(convert_, FLOATS), _rtz)(x);
    return AS(FLOATS, AS(WORDS, truncated) | (CAST(WORDS, CAST(DOUBLES, truncated) != x) & 1));
}
