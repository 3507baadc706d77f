__kernel void tone_curve(__global const uchar *in, __global uchar *out, __constant uchar *curve)
{
    size_t i = get_global_id(0);
    out[i] = curve[in[i]];
}
