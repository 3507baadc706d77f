__kernel void alpha_blend(__global const uchar4 *top, __global const uchar4 *bottom, __global uchar4 *out)
{
    size_t i = get_global_id(0);
    uint4 t = convert_uint4(top[i]), b = convert_uint4(bottom[i]);
    uint4 mixed = (t * t.w + b * (255 - t.w) + 127) / 255;
    mixed.w = 255;
    out[i] = convert_uchar4(mixed);
}
