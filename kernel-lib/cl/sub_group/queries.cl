// Sub-group sizes and ids, votes and ballots.

#define CONVERGENT BUILTIN __attribute__((convergent))

HELPER uint sub_groups_of(uint items) { return (items + SUB_GROUP_SIZE - 1) / SUB_GROUP_SIZE; }

BUILTIN uint get_max_sub_group_size(void) { return SUB_GROUP_SIZE; }
BUILTIN uint get_sub_group_id(void) { return __clbake_sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return __clbake_lane(); }
BUILTIN uint get_num_sub_groups(void) { return sub_groups_of(__clbake_group_size()); }

BUILTIN uint get_sub_group_size(void) {
    return MIN(SUB_GROUP_SIZE, __clbake_group_size() - __clbake_sub_group_id() * SUB_GROUP_SIZE);
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
    size_t items = __clbake_local_size(0) * __clbake_local_size(1) * __clbake_local_size(2);
    return sub_groups_of(items);
}

CONVERGENT void sub_group_barrier(cl_mem_fence_flags flags) { __clbake_sub_group_barrier(); }
CONVERGENT void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { __clbake_sub_group_barrier(); }

CONVERGENT int sub_group_any(int predicate) { return __clbake_sub_group_ballot(predicate) != 0; }
CONVERGENT int sub_group_all(int predicate) { return __clbake_sub_group_ballot(!predicate) == 0; }
CONVERGENT uint4 sub_group_ballot(int predicate) { return (uint4)(__clbake_sub_group_ballot(predicate), 0, 0, 0); }

HELPER uint below(uint lane) { return (1u << lane) - 1; }
HELPER uint present(uint bits) { return bits & below(get_sub_group_size()); }
// Counts and searches go by the largest size, even in a sub-group that is smaller.
HELPER uint lanes_of(uint4 ballot) { return ballot.x & below(SUB_GROUP_SIZE); }

#define MASK(name, bits) BUILTIN uint4 get_sub_group_##name##_mask(void) { return (uint4)(bits, 0, 0, 0); }
MASK(eq, 1u << __clbake_lane())
MASK(lt, below(__clbake_lane()))
MASK(le, below(__clbake_lane() + 1))
MASK(ge, present(~below(__clbake_lane())))
MASK(gt, present(~below(__clbake_lane() + 1)))

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return ballot.x >> index & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> __clbake_lane() & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(lanes_of(ballot)); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(ballot.x & below(__clbake_lane())); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(ballot.x & below(__clbake_lane() + 1)); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return ctz(lanes_of(ballot)); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - clz(lanes_of(ballot)); }
