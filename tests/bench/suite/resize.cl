__kernel void resize(__global const uchar *in, int in_width, int in_height, __global uchar *out, int width,
                     int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    float fx = x * (float)(in_width - 1) / width, fy = y * (float)(in_height - 1) / height;
    int x0 = (int)fx, y0 = (int)fy;
    float ax = fx - x0, ay = fy - y0;
    __global const uchar *p = in + y0 * in_width + x0;
    float upper = p[0] * (1.0f - ax) + p[1] * ax;
    float lower = p[in_width] * (1.0f - ax) + p[in_width + 1] * ax;
    out[y * width + x] = (uchar)(upper * (1.0f - ay) + lower * ay + 0.5f);
}
