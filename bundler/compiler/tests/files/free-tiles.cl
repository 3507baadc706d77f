// has: free_tile: Some(
kernel void ported(global float *out) {
    out[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 1;
}
