// Values that move between the work-items of a sub-group.
// Types: char uchar short ushort int uint long ulong half float double
// Widths: all

#define CONVERGENT BUILTIN __attribute__((convergent))

#if N == 1
CONVERGENT S sub_group_shuffle(S x, uint lane) {
#if BITS(S) < 32
    return AS(S, (U)__clbake_sub_group_shuffle((uint)AS(U, x), lane));
#else
    return __clbake_sub_group_shuffle(x, lane);
#endif
}
CONVERGENT S sub_group_shuffle_xor(S x, uint mask) { return sub_group_shuffle(x, __clbake_lane() ^ mask); }
CONVERGENT S sub_group_shuffle_up(S x, uint delta) { return sub_group_shuffle(x, __clbake_lane() - delta); }
CONVERGENT S sub_group_shuffle_down(S x, uint delta) { return sub_group_shuffle(x, __clbake_lane() + delta); }
#endif

#define FROM_LANE(selector) sub_group_shuffle(x selector, lane)
CONVERGENT T sub_group_broadcast(T x, uint lane) { return (T)(ELEMENTS(FROM_LANE, COMMA)); }
CONVERGENT T sub_group_non_uniform_broadcast(T x, uint lane) { return sub_group_broadcast(x, lane); }
CONVERGENT T sub_group_broadcast_first(T x) { return sub_group_broadcast(x, ctz(__clbake_sub_group_ballot(1))); }
