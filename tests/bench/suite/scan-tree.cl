// An exclusive scan of two elements a work-item: sums go up a tree, then prefixes come down.
__kernel void scan_tree(__global const uint *in, __global uint *out, __local uint *tree)
{
    int lid = get_local_id(0), n = 2 * get_local_size(0), gid = get_global_id(0);
    tree[2 * lid] = in[2 * gid];
    tree[2 * lid + 1] = in[2 * gid + 1];
    for (int span = 1; span < n; span *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int right = (lid + 1) * 2 * span - 1;
        if (right < n)
            tree[right] += tree[right - span];
    }
    if (lid == 0)
        tree[n - 1] = 0;
    for (int span = n / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int right = (lid + 1) * 2 * span - 1;
        if (right < n) {
            uint left = tree[right - span];
            tree[right - span] = tree[right];
            tree[right] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[2 * gid] = tree[2 * lid];
    out[2 * gid + 1] = tree[2 * lid + 1];
}
