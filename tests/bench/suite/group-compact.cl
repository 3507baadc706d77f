// Each work-group packs its positive elements at the start of its own part of the output.
__kernel void group_compact(__global const int *in, __global int *out, __global int *counts)
{
    int x = in[get_global_id(0)], place = work_group_scan_exclusive_add((int)(x > 0));
    if (x > 0)
        out[get_group_id(0) * get_local_size(0) + place] = x;
    if (get_local_id(0) == get_local_size(0) - 1)
        counts[get_group_id(0)] = place + (x > 0);
}
