// vstore_half and vstorea_half.
// Types: ushort
// Widths: all

#include "include/access.h"
#include "include/directed.h"
#include "include/half_bits.h"

#define DOUBLES VECTOR(double)
// These are called, not inlined, to keep the module small.
#define TO_HALF(mode) __clbake_to_half##mode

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

#define STORE(name, stride, suffix, mode, space)                                                     \
    BUILTIN void JOIN(VECTOR(name), suffix)(FLOATS x, size_t offset, space half *p) {                \
        store(TO_HALF(mode)(x), (space ushort *)p + offset * stride);                                \
    }                                                                                                \
    BUILTIN void JOIN(VECTOR(name), suffix)(DOUBLES x, size_t offset, space half *p) {               \
        JOIN(VECTOR(name), suffix)(__clbake_float_rounded_to_odd(x), offset, p);                     \
    }
#define STORE_MODES(name, stride, space)                                                             \
    STORE(name, stride, , _rte, space)                                                               \
    STORE(name, stride, _rte, _rte, space)                                                           \
    STORE(name, stride, _rtz, _rtz, space)                                                           \
    STORE(name, stride, _rtp, _rtp, space)                                                           \
    STORE(name, stride, _rtn, _rtn, space)
#define STORES(space) STORE_MODES(vstore_half, N, space) STORE_MODES(vstorea_half, vec_step(T), space)
EACH_WRITABLE_SPACE(STORES)
