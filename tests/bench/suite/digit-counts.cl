// The counting step of a radix sort: each work-item tallies the digits of its keys privately.
__kernel void digit_counts(__global const uint *keys, __global int *counts, int n, int shift)
{
    int own[16] = {0};
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        own[keys[i] >> shift & 15]++;
    for (int d = 0; d < 16; d++)
        counts[d * get_global_size(0) + get_global_id(0)] = own[d];
}
