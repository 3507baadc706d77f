// From a sensor's 10-bit RGGB mosaic to a sharpened RGB picture.

#define BLACK 64
#define WHITE 1023

// Sums each colour, for a grey-world white balance. A work-item takes one 2x2 cell.
kernel void measure(global const ushort *raw, int width, global uint *sums) {
    local uint group[3];
    bool is_first = get_local_id(0) == 0 && get_local_id(1) == 0;
    if (is_first)
        group[0] = group[1] = group[2] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    global const ushort *cell = raw + 2 * get_global_id(1) * width + 2 * get_global_id(0);
    atomic_add(&group[0], max(cell[0] - BLACK, 0));
    atomic_add(&group[1], max((cell[1] + cell[width]) / 2 - BLACK, 0));
    atomic_add(&group[2], max(cell[width + 1] - BLACK, 0));
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_first)
        for (int colour = 0; colour < 3; colour++)
            atomic_add(&sums[colour], group[colour]);
}

// Mirroring at the edges keeps the mosaic's pattern.
int mirror(int at, int size) { return at < 0 ? -at : at >= size ? 2 * size - 2 - at : at; }

// Demosaics, balances, corrects colour, and encodes with a gamma of 2.
kernel void develop(global const ushort *raw, int width, int height, global const uint *sums, global uchar4 *picture) {
    int x = get_global_id(0), y = get_global_id(1);
#define AT(dx, dy) (float)raw[mirror(y + (dy), height) * width + mirror(x + (dx), width)]
    float here = AT(0, 0), across = (AT(-1, 0) + AT(1, 0)) / 2, down = (AT(0, -1) + AT(0, 1)) / 2;
    float corners = (AT(-1, -1) + AT(1, -1) + AT(-1, 1) + AT(1, 1)) / 4;
    float3 colour = (x ^ y) & 1 ? (float3)(across, here, down) : (float3)(here, (across + down) / 2, corners);
    colour = y & 1 ? colour.zyx : colour;

    float3 gains = (float)sums[1] / fmax(convert_float3(vload3(0, sums)), 1.0f);
    colour = (colour - BLACK) / (WHITE - BLACK) * gains;
    colour = 1.5f * colour - 0.25f * (colour.yzx + colour.zxy);
    colour = sqrt(clamp(colour, 0.0f, 1.0f));
    picture[y * width + x] = convert_uchar4_sat_rte((float4)(colour * 255, 255));
}

kernel void sharpen(global const uchar4 *picture, int width, int height, global uchar *rgb) {
    int x = get_global_id(0), y = get_global_id(1);
#define PIXEL(dx, dy) convert_short4(picture[mirror(y + (dy), height) * width + mirror(x + (dx), width)])
    short4 sum = (short)8 * PIXEL(0, 0) - PIXEL(-1, 0) - PIXEL(1, 0) - PIXEL(0, -1) - PIXEL(0, 1);
    vstore3(convert_uchar3_sat(sum.xyz >> 2), y * width + x, rgb);
}
