__kernel void grid_stride(__global const float *x, __global float *y, float gain, float bias, uint n)
{
    for (uint i = get_global_id(0); i < n; i += get_global_size(0))
        y[i] = fmax(gain * x[i] + bias, 0.0f);
}
