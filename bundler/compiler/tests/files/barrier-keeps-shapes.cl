// An index is computed again after a barrier, and a loop's counter is kept once.
// has: []
// has: local_memory_bytes: 256
// lacks: masked.gather
kernel void tiles(global float *x, int n) {
    local float tile[64];
    global float *own = x + get_global_id(0);
    for (int turn = 0; turn < n; turn++, own += n) {
        tile[get_local_id(0)] = *own;
        barrier(CLK_LOCAL_MEM_FENCE);
        *own = tile[63 - get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
