kernel void reverse_items(global uint *out) {
    local uint shared[64];
    shared[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void rotate_items(global uint *out, local uint *even, local uint *odd) {
    uint id = get_local_id(0), next = (id + 1) % (uint)get_local_size(0);
    even[id] = get_global_id(0);
    for (int round = 0; round < 3; round++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        odd[id] = even[next];
        barrier(CLK_LOCAL_MEM_FENCE);
        even[id] = odd[next];
    }
    out[get_global_id(0)] = even[id];
}

kernel void fill_local(global uint *out, volatile local uint *all, uint words) {
    for (uint i = 0; i < words; i += 16)
        all[i] = i + get_group_id(0);
    uint wrong = 0;
    for (uint i = 0; i < words; i += 16)
        wrong += all[i] != i + get_group_id(0);
    out[get_group_id(0)] = wrong;
}
