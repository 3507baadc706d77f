__kernel void dot_product(__global const double *a, __global const double *b, __global double *sums,
                          __local double *partial, int n)
{
    int lid = get_local_id(0);
    double sum = 0.0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        sum += a[i] * b[i];
    partial[lid] = sum;
    for (int s = get_local_size(0) / 2; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < s)
            partial[lid] += partial[lid + s];
    }
    if (lid == 0)
        sums[get_group_id(0)] = partial[0];
}
