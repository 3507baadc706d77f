// vload_half and vloada_half.
// Types: ushort
// Widths: all

#include "include/access.h"
#include "include/half_bits.h"

#define LOAD(name, stride, space)                                                                    \
    BUILTIN FLOATS VECTOR(name)(size_t offset, const space half *p) {                                \
        return float_from_half(VECTOR(load)((const space ushort *)p + offset * stride));             \
    }
#define LOADS(space) LOAD(vload_half, N, space) LOAD(vloada_half, vec_step(T), space)
EACH_READABLE_SPACE(LOADS)
