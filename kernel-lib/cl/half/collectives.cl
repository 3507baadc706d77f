// Work-group and sub-group folds of halves, by way of float.
// Types: half

#include "include/folds.h"
#include "include/half_calls.h"

#define FOLDED(name)                                                                                 \
    BUILTIN float name(float x);                                                                     \
    BUILTIN half name(half x) { return NARROW(name(WIDE(x))); }
#define FOLDS_OF(scope, fold)                                                                        \
    FOLDED(scope##_reduce_##fold) FOLDED(scope##_scan_inclusive_##fold) FOLDED(scope##_scan_exclusive_##fold)
#define FOLDS(fold) FOLDS_OF(work_group, fold) FOLDS_OF(sub_group, fold)
EACH_FOLD(FOLDS)

#define BROADCAST(parameters, ...)                                                                   \
    BUILTIN uint work_group_broadcast(uint x, UNPACK parameters);                                    \
    BUILTIN half work_group_broadcast(half x, UNPACK parameters) {                                   \
        return AS(half, (ushort)work_group_broadcast((uint)AS(ushort, x), __VA_ARGS__));             \
    }
#define UNPACK(...) __VA_ARGS__
BROADCAST((size_t a), a)
BROADCAST((size_t a, size_t b), a, b)
BROADCAST((size_t a, size_t b, size_t c), a, b, c)
