__kernel void quantise(__global const float *in, __global char *out, float scale, int zero_point)
{
    size_t i = get_global_id(0);
    out[i] = convert_char_sat(convert_int_rte(in[i] * scale) + zero_point);
}
