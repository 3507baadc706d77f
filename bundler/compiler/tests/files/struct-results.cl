// has: scalar_reason: None
// lacks: scalar_reason: Some
kernel void across_a_barrier(global int *slots, global int *out, int n) {
    local int shared[64];
    int i = get_global_id(0), old = atomic_cmpxchg(&slots[i], 0, i + 1);
    shared[get_local_id(0)] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n)
        out[i] = old + shared[63 - get_local_id(0)];
}

#define UPDATE(op) do old = *slot; while (atomic_cmpxchg(slot, old, as_int(as_float(old) op 2)) != old)
kernel void from_two_retry_loops(global int *slots, global int *out) {
    int i = get_global_id(0), old;
    volatile global int *slot = slots + i;
    if (out[i] > 7)
        UPDATE(+);
    else
        UPDATE(*);
    out[i] = old + i;
}

kernel void out_of_a_loop(global int *slots, global int *out, int n) {
    int i = get_global_id(0), at = out[i], old = 0;
    for (int tries = 0; tries < n && (old = atomic_cmpxchg(&slots[at], 0, i + 1)); tries++)
        at++;
    out[i] = old;
}

kernel void overflow_across_a_barrier(global const uint *in, global int *out, uint n) {
    local int shared[64];
    int sum = 0;
    for (uint i = 0; i < n; i++) {
        uint product;
        bool overflows = __builtin_mul_overflow(i, in[i], &product);
        shared[get_local_id(0)] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += overflows ? shared[0] : product;
    }
    out[get_global_id(0)] = sum;
}
