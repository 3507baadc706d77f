// The convert_ functions between `S` and half, by way of float.
// Types: char uchar short ushort int uint long ulong half float double
// Widths: all

#include "include/half_calls.h"

// An integer that a float cannot hold is far beyond any half.
HELPER FLOATS VECTOR(as_good_as)(T x) {
#if IS_REAL(S) && BITS(S) == 16
    return WIDE(x);
#elif IS_REAL(S) && BITS(S) == 64
    return __clbake_float_rounded_to_odd(x);
#else
    return CAST(FLOATS, x);
#endif
}

#define INTO_HALF(suffix, mode)                                                                      \
    BUILTIN VECTOR(half) JOIN(VECTOR(convert_half), suffix)(T x) {                                   \
        return AS(VECTOR(half), TO_HALF(mode)(VECTOR(as_good_as)(x)));                               \
    }
INTO_HALF(, _rte) INTO_HALF(_rte, _rte) INTO_HALF(_rtz, _rtz) INTO_HALF(_rtp, _rtp) INTO_HALF(_rtn, _rtn)

#define OUT_OF_HALF(suffix)                                                                          \
    BUILTIN T JOIN(JOIN(convert_, T), suffix)(FLOATS);                                               \
    BUILTIN T JOIN(JOIN(convert_, T), suffix)(VECTOR(half) x) { return JOIN(JOIN(convert_, T), suffix)(WIDE(x)); }
#define EACH_MODE(prefix)                                                                            \
    OUT_OF_HALF(prefix) OUT_OF_HALF(prefix##_rte) OUT_OF_HALF(prefix##_rtz) OUT_OF_HALF(prefix##_rtp) \
    OUT_OF_HALF(prefix##_rtn)
#if !IS_REAL(S)
EACH_MODE(_sat)
#endif
#if !IS_REAL(S) || BITS(S) > 16
EACH_MODE()
#endif
