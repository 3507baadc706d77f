kernel void ids(global uint *out) {
    size_t item = 0;
    for (int d = 2; d >= 0; d--)
        item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
    // Wrong ids must not write outside the buffer.
    if (item >= get_global_size(0) * get_global_size(1) * get_global_size(2))
        return;
    out += item * 22;
    for (int d = 0; d < 3; d++) {
        out[d] = get_local_id(d);
        out[3 + d] = get_group_id(d);
        out[6 + d] = get_global_id(d);
        out[9 + d] = get_local_size(d);
        out[12 + d] = get_num_groups(d);
        out[15 + d] = get_global_size(d);
        out[18 + d] = get_global_offset(d);
    }
    out[21] = get_work_dim();
}
