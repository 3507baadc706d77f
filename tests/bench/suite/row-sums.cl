// The first pass of an integral image.
__kernel void row_sums(__global const uchar *in, __global uint *out, uint width)
{
    uint y = get_global_id(0), sum = 0;
    for (uint x = 0; x < width; x++) {
        sum += in[y * width + x];
        out[y * width + x] = sum;
    }
}
