// Written for a CPU: a work-item takes a whole row.
__kernel void brighten_rows(__global const uchar *in, __global uchar *out, int width, float gain)
{
    int row = get_global_id(0) * width;
    for (int x = 0; x < width; x++)
        out[row + x] = convert_uchar_sat(in[row + x] * gain);
}
