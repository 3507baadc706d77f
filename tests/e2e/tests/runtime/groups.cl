// Each work-item reads in[its global linear id] and writes RESULTS values. groups.c has the model.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define RESULTS 24
#define START const int x = in[get_global_linear_id()]; out += RESULTS * get_global_linear_id()

kernel void sizes(global const int *in, global long *out) {
    START;
    for (int d = 0; d < 3; d++) {
        *out++ = get_local_size(d);
        *out++ = get_enqueued_local_size(d);
        *out++ = get_group_id(d) * get_local_size(d) + get_local_id(d);
    }
    *out++ = get_local_linear_id() + x;
}

kernel void collectives(global const int *in, global long *out) {
    START;
    *out++ = work_group_reduce_add(x);
    *out++ = work_group_reduce_min((long)x << 32);
    *out++ = work_group_reduce_max((uint)x);
    *out++ = work_group_scan_inclusive_add((float)x);
    *out++ = work_group_scan_exclusive_add((double)x);
    *out++ = work_group_scan_exclusive_max(x);
    *out++ = work_group_scan_inclusive_min((ulong)x);
    *out++ = work_group_broadcast(x, get_local_size(0) - 1, get_local_size(1) - 1, get_local_size(2) - 1);
    *out++ = work_group_any(x == 7) + 2 * work_group_all(x != 9);
}

kernel void sub_groups(global const int *in, global long *out) {
    START;
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    *out++ = ((get_num_sub_groups() * 1000 + get_sub_group_id()) * 100 + size) * 100 + lane;
    *out++ = get_global_id(0) + 3 * get_global_id(1) + 5 * get_local_id(0) + 7 * get_local_id(2);
    *out++ = sub_group_reduce_add(x);
    *out++ = sub_group_reduce_min((long)x << 32);
    *out++ = sub_group_reduce_max((uint)x);
    *out++ = sub_group_scan_inclusive_add((float)x);
    *out++ = sub_group_scan_exclusive_add((double)x);
    *out++ = sub_group_scan_exclusive_max(x);
    *out++ = sub_group_broadcast(x, size - 1);
    *out++ = sub_group_any(x == 7) + 2 * sub_group_all(x != 9);
    *out++ = sub_group_shuffle((char)x, (uint)x % size);
    int partner = sub_group_shuffle_xor(x, 5), above = sub_group_shuffle_down(x, 3);
    *out++ = (lane ^ 5) < size ? partner : 0;
    *out++ = lane + 3 < size ? above : 0;
    *out++ = sub_group_ballot_find_msb((uint4)0x14003) * 100 + sub_group_ballot_bit_count((uint4)0x14003);
    *out++ = x & 1 ? sub_group_ballot(x > 0).x : sub_group_broadcast_first(x);

    // Sub-groups go round a different number of times, and only one of them sums for the work-group.
    int turns = 0;
    while (sub_group_any(x > 100 * turns))
        turns++;
    *out++ = turns;
    local int sums[256], total;
    int sum = sub_group_reduce_add(x);
    if (lane == 0)
        sums[get_sub_group_id()] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) {
        sum = 0;
        for (uint i = lane; i < get_num_sub_groups(); i += size)
            sum += sums[i];
        total = sub_group_reduce_add(sum);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    *out++ = total;

    local int passed[4096];
    passed[get_local_linear_id()] = x;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    *out++ = passed[get_local_linear_id() - lane + (lane + 1) % size];
}
