__kernel void max_pool(__global const float *in, __global float *out, int width, int height, int total)
{
    int i = get_global_id(0);
    if (i >= total)
        return;
    int x = i % width, y = i / width % height, channel = i / (width * height);
    __global const float *corner = in + (channel * 2 * height + 2 * y) * 2 * width + 2 * x;
    out[i] = fmax(fmax(corner[0], corner[1]), fmax(corner[2 * width], corner[2 * width + 1]));
}
