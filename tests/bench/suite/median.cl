// Five passes of a bubble sort put the median of nine in its place.
__kernel void median(__global const uchar *in, __global uchar *out, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height)
        return;
    uchar window[9];
    int count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++)
            window[count++] = in[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
    for (int pass = 0; pass < 5; pass++) {
        for (int i = 0; i < 8 - pass; i++) {
            uchar low = min(window[i], window[i + 1]);
            window[i + 1] = max(window[i], window[i + 1]);
            window[i] = low;
        }
    }
    out[y * width + x] = window[4];
}
