// Work-item and synchronisation functions.

HELPER size_t own_size(size_t enqueued, size_t all, size_t group) {
    if (__clbake_has_partial_groups())
        return MIN(enqueued, all - group * enqueued);
    return enqueued;
}
#define OWN_SIZE(dim) own_size(__clbake_local_size(dim), __clbake_global_size(dim), __clbake_group_id(dim))

#define BY_DIMENSION(name, primitive, beyond)                                                        \
    BUILTIN size_t name(uint dim) {                                                                  \
        size_t x = primitive(0), y = primitive(1), z = primitive(2);                                 \
        size_t value = dim == 2 ? z : beyond;                                                        \
        value = dim == 1 ? y : value;                                                                \
        return dim == 0 ? x : value;                                                                 \
    }

BY_DIMENSION(get_global_id, __clbake_global_id, 0)
BY_DIMENSION(get_local_id, __clbake_local_id, 0)
BY_DIMENSION(get_group_id, __clbake_group_id, 0)
BY_DIMENSION(get_global_offset, __clbake_global_offset, 0)
BY_DIMENSION(get_global_size, __clbake_global_size, 1)
BY_DIMENSION(get_local_size, OWN_SIZE, 1)
BY_DIMENSION(get_enqueued_local_size, __clbake_local_size, 1)
BY_DIMENSION(get_num_groups, __clbake_num_groups, 1)

BUILTIN uint get_work_dim(void) { return __clbake_work_dim(); }

BUILTIN size_t get_global_linear_id(void) {
    size_t x = __clbake_global_id(0) - __clbake_global_offset(0);
    size_t y = __clbake_global_id(1) - __clbake_global_offset(1);
    size_t z = __clbake_global_id(2) - __clbake_global_offset(2);
    return (z * __clbake_global_size(1) + y) * __clbake_global_size(0) + x;
}

BUILTIN size_t get_local_linear_id(void) {
    size_t row = __clbake_local_id(2) * OWN_SIZE(1) + __clbake_local_id(1);
    return row * OWN_SIZE(0) + __clbake_local_id(0);
}

BUILTIN uint __clbake_group_size(void) { return (uint)OWN_SIZE(0) * (uint)OWN_SIZE(1) * (uint)OWN_SIZE(2); }

#define BARRIER BUILTIN __attribute__((convergent))
BARRIER void barrier(cl_mem_fence_flags flags) { __clbake_barrier(); }
BARRIER void work_group_barrier(cl_mem_fence_flags flags) { __clbake_barrier(); }
BARRIER void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { __clbake_barrier(); }
BARRIER void wait_group_events(int count, event_t *events) { __clbake_barrier(); }
// clang declares this one with a generic pointer, even in a language that has none.
BARRIER void wait_group_events(int count, ANYWHERE event_t *events) { __clbake_barrier(); }

// One thread runs a whole work-group, so local memory needs no fence.
#define FENCE(flags, order)                                                                          \
    if ((flags) & ~CLK_LOCAL_MEM_FENCE)                                                              \
    __atomic_thread_fence(order)

BUILTIN void mem_fence(cl_mem_fence_flags flags) { FENCE(flags, __ATOMIC_ACQ_REL); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { FENCE(flags, __ATOMIC_ACQUIRE); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { FENCE(flags, __ATOMIC_RELEASE); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    FENCE(flags, order);
}

BUILTIN cl_mem_fence_flags get_fence(const ANYWHERE void *p) {
    return __clbake_space(p) == 3 ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
BUILTIN cl_mem_fence_flags get_fence(ANYWHERE void *p) { return get_fence((const ANYWHERE void *)p); }
