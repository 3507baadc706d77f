// has: load <4 x float>
kernel void rows(global const float *in, global float *out, int columns) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < columns; k++)
        sum += in[row * columns + k];
    out[row] = sum;
}
