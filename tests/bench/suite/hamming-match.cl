// The nearest 256-bit descriptor to each query.
__kernel void hamming_match(__global const ulong4 *queries, __global const ulong4 *known, int count,
                            __global int *nearest)
{
    ulong4 query = queries[get_global_id(0)];
    int best = INT_MAX, best_at = 0;
    for (int j = 0; j < count; j++) {
        ulong4 bits = popcount(query ^ known[j]);
        int distance = bits.x + bits.y + bits.z + bits.w;
        if (distance < best) {
            best = distance;
            best_at = j;
        }
    }
    nearest[get_global_id(0)] = best_at;
}
