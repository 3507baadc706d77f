// For each pixel, the disparity with the least sum of absolute differences over a 5 x 5 window.
__kernel void stereo_match(__global const uchar *left, __global const uchar *right, __global uchar *disparity,
                           int width, int height, int range)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < range + 2 || x >= width - 2 || y < 2 || y >= height - 2)
        return;
    uint best_cost = UINT_MAX;
    int best = 0;
    for (int d = 0; d < range; d++) {
        uint cost = 0;
        for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++)
                cost += abs(left[(y + dy) * width + x + dx] - right[(y + dy) * width + x + dx - d]);
        if (cost < best_cost) {
            best_cost = cost;
            best = d;
        }
    }
    disparity[y * width + x] = best;
}
