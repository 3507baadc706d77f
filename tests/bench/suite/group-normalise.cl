// Layer normalisation: a work-group takes one row.
__kernel void group_normalise(__global const float *in, __global float *out)
{
    size_t i = get_global_id(0);
    float x = in[i], mean = work_group_reduce_add(x) / get_local_size(0);
    float variance = work_group_reduce_add((x - mean) * (x - mean)) / get_local_size(0);
    out[i] = (x - mean) * rsqrt(variance + 1e-5f);
}
