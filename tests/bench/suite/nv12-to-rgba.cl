__kernel void nv12_to_rgba(__global const uchar *luma, __global const uchar *chroma, __global uchar4 *out,
                           int width)
{
    int x = get_global_id(0), y = get_global_id(1);
    int c = 298 * (luma[y * width + x] - 16) + 128;
    int pair = (y / 2) * width + (x & ~1);
    int u = chroma[pair] - 128, v = chroma[pair + 1] - 128;
    int4 rgba = (int4)((c + 409 * v) >> 8, (c - 100 * u - 208 * v) >> 8, (c + 516 * u) >> 8, 255);
    out[y * width + x] = convert_uchar4_sat(rgba);
}
