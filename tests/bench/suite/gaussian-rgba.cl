__kernel void gaussian_rgba(__global const uchar4 *in, __global uchar4 *out, __constant float *taps, int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0.0f;
    for (int d = -RADIUS; d <= RADIUS; d++)
        sum += taps[d + RADIUS] * convert_float4(in[y * width + clamp(x + d, 0, width - 1)]);
    out[y * width + x] = convert_uchar4_sat_rte(sum);
}
