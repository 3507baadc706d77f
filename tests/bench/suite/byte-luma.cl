__kernel void byte_luma(__global const uint *rgba, __global uchar *luma)
{
    size_t i = get_global_id(0);
    luma[i] = dot_4x8packed_uu_uint(rgba[i], 29u << 16 | 150u << 8 | 77u) >> 8;
}
