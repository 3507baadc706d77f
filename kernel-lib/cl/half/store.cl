// vstore_half and vstorea_half.
// Types: ushort
// Widths: all

#include "include/access.h"
#include "include/half_calls.h"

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
