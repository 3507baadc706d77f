// A 3 x 3 convolution layer with padding and ReLU.
__kernel void conv_layer(__global const float *in, __global const float *weights, __global float *out,
                         int size, int channels)
{
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
    float sum = 0.0f;
    for (int c = 0; c < channels; c++) {
        for (int ky = 0; ky < 3; ky++) {
            for (int kx = 0; kx < 3; kx++) {
                int ix = x + kx - 1, iy = y + ky - 1;
                if (ix >= 0 && ix < size && iy >= 0 && iy < size)
                    sum += in[(c * size + iy) * size + ix] * weights[((filter * channels + c) * 3 + ky) * 3 + kx];
            }
        }
    }
    out[(filter * size + y) * size + x] = fmax(sum, 0.0f);
}
