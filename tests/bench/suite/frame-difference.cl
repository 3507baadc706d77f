__kernel void frame_difference(__global const uchar *a, __global const uchar *b, __global uchar *mask,
                               uchar threshold)
{
    size_t i = get_global_id(0);
    uchar16 change = abs_diff(vload16(i, a), vload16(i, b));
    vstore16(select((uchar16)0, (uchar16)255, change > threshold), i, mask);
}
