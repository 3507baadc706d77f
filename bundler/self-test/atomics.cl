#define CONTEND(counters)                                                                            \
    uint id = get_global_id(0) + 1, seen = 0, was;                                                   \
    atomic_inc(&counters[0]);                                                                        \
    atomic_add(&counters[1], id);                                                                    \
    atomic_max(&counters[2], id);                                                                    \
    atomic_min(&counters[3], id);                                                                    \
    atomic_or(&counters[4], id);                                                                     \
    atomic_xor(&counters[5], id);                                                                    \
    while ((was = atomic_cmpxchg(&counters[6], seen, seen + 2)) != seen)                             \
        seen = was;                                                                                  \
    atomic_add(&counters[8], atomic_xchg(&counters[7], id));

kernel void on_global(global uint *out) { CONTEND(out) }

kernel void on_local(global uint *out) {
    local uint shared[9];
    for (int i = 0; get_local_id(0) == 0 && i < 9; i++)
        shared[i] = out[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    CONTEND(shared)
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; get_local_id(0) == 0 && i < 9; i++)
        out[i] = shared[i];
}
