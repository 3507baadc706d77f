// Reductions and scans over a sub-group.
// Types: int uint long ulong float double

#include "include/folds.h"

#define OPERANDS(fold) x, NEUTRAL_##fold, FOLD_##fold | (IS_SIGNED(S) ? 0 : FOLD_UNSIGNED)
#define FOLDS(fold)                                                                                  \
    BUILTIN S sub_group_reduce_##fold(S x) { return __clbake_sub_group_reduce(OPERANDS(fold)); }     \
    BUILTIN S sub_group_scan_inclusive_##fold(S x) { return __clbake_sub_group_scan(OPERANDS(fold)); } \
    BUILTIN S sub_group_scan_exclusive_##fold(S x) {                                                 \
        S before = __clbake_sub_group_shuffle(__clbake_sub_group_scan(OPERANDS(fold)), __clbake_lane() - 1); \
        return __clbake_lane() == 0 ? NEUTRAL_##fold : before;                                       \
    }
EACH_FOLD(FOLDS)
