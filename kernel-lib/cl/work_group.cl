// Work-group collectives. Each work-item hands in its value, and they are folded in a fixed order.
// Types: int uint long ulong float double

#include "include/folds.h"

#define LINE JOIN(S, 16)
#define COUNT __clbake_group_size()
#define OWN ((uint)get_local_linear_id())
#define IN ((local S *)__clbake_group_memory())
// In one place for every type, since a work-item may read a result while others hand in the next values.
#define OUT ((local S *)((local ulong *)__clbake_group_memory() + (COUNT + 31) / 16 * 16))

#define FOLD_add(a, b) ((a) + (b))
#define FOLD_min(a, b) ((b) < (a) ? (b) : (a))
#define FOLD_max(a, b) ((b) > (a) ? (b) : (a))

#define COLLECTIVES(fold)                                                                            \
    S APART(reduce_##fold)(local S *in, uint count) {                                                \
        LINE line = NEUTRAL_##fold;                                                                  \
        vstore16(line, 0, in + count);                                                               \
        for (uint i = 0; i < count; i += 16)                                                         \
            line = FOLD_##fold(line, vload16(0, in + i));                                            \
        JOIN(S, 8) eight = FOLD_##fold(line.lo, line.hi);                                            \
        JOIN(S, 4) four = FOLD_##fold(eight.lo, eight.hi);                                           \
        JOIN(S, 2) two = FOLD_##fold(four.lo, four.hi);                                              \
        return FOLD_##fold(two.x, two.y);                                                            \
    }                                                                                                \
    void APART(scan_##fold)(local S *in, local S *out, uint count) {                                 \
        LINE none = NEUTRAL_##fold, before = none;                                                   \
        *out = NEUTRAL_##fold;                                                                       \
        for (uint i = 0; i < count; i += 16) {                                                       \
            LINE line = vload16(0, in + i);                                                          \
            line = FOLD_##fold((LINE)(none.s0, line.s012, line.s3456, line.s789abcde), line);        \
            line = FOLD_##fold((LINE)(none.s01, line.s01, line.s2345, line.s6789abcd), line);        \
            line = FOLD_##fold((LINE)(none.s0123, line.s0123, line.s456789ab), line);                \
            line = FOLD_##fold((LINE)(none.lo, line.lo), line);                                      \
            vstore16(FOLD_##fold(before, line), 0, out + i + 1);                                     \
            before = FOLD_##fold(before, (LINE)line.sf);                                             \
        }                                                                                            \
    }                                                                                                \
    COLLECTIVE(reduce_##fold, S result = __clbake_apart_reduce_##fold(IN, COUNT), result)            \
    COLLECTIVE(scan_exclusive_##fold, __clbake_apart_scan_##fold(IN, OUT, COUNT), OUT[OWN])          \
    COLLECTIVE(scan_inclusive_##fold, __clbake_apart_scan_##fold(IN, OUT, COUNT), OUT[OWN + 1])

// What lies between the barriers is the same for all work-items, so it runs once.
#define COLLECTIVE(name, between, result, ...)                                                       \
    BUILTIN __attribute__((convergent)) S work_group_##name(S x, ##__VA_ARGS__) {                    \
        IN[OWN] = x;                                                                                 \
        __clbake_barrier();                                                                          \
        between;                                                                                     \
        __clbake_barrier();                                                                          \
        return result;                                                                               \
    }
EACH_FOLD(COLLECTIVES)

COLLECTIVE(broadcast, S result = IN[from], result, size_t from)
BUILTIN S work_group_broadcast(S x, size_t column, size_t row) {
    return work_group_broadcast(x, row * get_local_size(0) + column);
}
BUILTIN S work_group_broadcast(S x, size_t column, size_t row, size_t slice) {
    return work_group_broadcast(x, column, slice * get_local_size(1) + row);
}

#if IS_SIGNED(S) && DIGITS(S) == 31
BUILTIN int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
#endif
