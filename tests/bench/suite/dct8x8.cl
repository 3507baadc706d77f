__kernel void dct8x8(__global const float *in, __global float *out, __constant float *basis, int width)
{
    __local float block[64], rows[64];
    int x = get_local_id(0), y = get_local_id(1);
    int at = get_global_id(1) * width + get_global_id(0);
    block[y * 8 + x] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int k = 0; k < 8; k++)
        sum += block[y * 8 + k] * basis[x * 8 + k];
    rows[y * 8 + x] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0.0f;
    for (int k = 0; k < 8; k++)
        sum += basis[y * 8 + k] * rows[k * 8 + x];
    out[at] = sum;
}
