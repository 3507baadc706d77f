// An eighth-order step of the wave equation, on a grid with a halo of 4.
__constant float weights[5] = {-2.847222f, 1.6f, -0.2f, 0.025397f, -0.001786f};

__kernel void wave(__global const float *now, __global const float *before, __global const float *speed,
                   __global float *next, int pitch)
{
    int i = get_global_id(1) * pitch + get_global_id(0);
    float laplacian = 2.0f * weights[0] * now[i];
    for (int d = 1; d <= 4; d++)
        laplacian += weights[d] * (now[i - d] + now[i + d] + now[i - d * pitch] + now[i + d * pitch]);
    next[i] = 2.0f * now[i] - before[i] + speed[i] * laplacian;
}
