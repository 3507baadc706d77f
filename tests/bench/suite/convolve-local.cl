#define TILE 16
#define RADIUS 2
#define SPAN (TILE + 2 * RADIUS)

__kernel void convolve_local(__global const float *in, __global float *out, __constant float *filter,
                             int width, int height)
{
    __local float tile[SPAN][SPAN];
    int lx = get_local_id(0), ly = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (int y = ly; y < SPAN; y += TILE)
        for (int x = lx; x < SPAN; x += TILE)
            tile[y][x] = in[clamp(top + y - RADIUS, 0, height - 1) * width + clamp(left + x - RADIUS, 0, width - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int y = 0; y <= 2 * RADIUS; y++)
        for (int x = 0; x <= 2 * RADIUS; x++)
            sum += tile[ly + y][lx + x] * filter[y * (2 * RADIUS + 1) + x];
    if (left + lx < width && top + ly < height)
        out[(top + ly) * width + left + lx] = sum;
}
