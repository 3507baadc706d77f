__kernel void histogram_global(__global const float *values, __global int *bins, int bin_count)
{
    int bin = (int)(values[get_global_id(0)] * bin_count);
    atomic_inc(&bins[clamp(bin, 0, bin_count - 1)]);
}
