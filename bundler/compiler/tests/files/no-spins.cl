// has: scalar_reason: None
// lacks: scalar_reason: Some
kernel void drain(global int *next, global int *data, int n) {
    for (int j; (j = atomic_inc(next)) < n;)
        data[j] *= 3;
}

kernel void until_settled(global int *data) {
    volatile local int changed;
    do {
        barrier(CLK_LOCAL_MEM_FENCE);
        changed = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (data[get_global_id(0)]-- > 0)
            changed = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    } while (changed);
}

kernel void append(global const int *in, global int *counts, global int *out, int room) {
    for (int j = get_global_id(0); in[j] > 2; j++) {
        int at = atomic_add(counts, in[j]);
        if (at < room)
            out[at] = j, atomic_inc(counts + 1);
    }
}

kernel void own_counter(global int *data) {
    for (volatile int i = 0; i < data[get_global_id(0)]; i++) {}
}
