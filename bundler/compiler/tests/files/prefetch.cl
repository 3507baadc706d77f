// has: llvm.prefetch
kernel void columns(global const float *in, global float *out, int rows, int columns) {
    float sum = 0;
    for (int row = 0; row < rows; row++)
        sum += in[row * columns + get_global_id(0)];
    out[get_global_id(0)] = sum;
}
