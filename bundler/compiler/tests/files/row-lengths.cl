// A row's length is no stride, and gets no version of its own.
// has: scalar_reason: None
// lacks: any_stride
kernel void row_sums(global const float *rows, global float *out, int columns, int pitch) {
    float sum = 0;
    for (int k = 0; k < columns; k++)
        sum += rows[get_global_id(0) * pitch + k];
    out[get_global_id(0)] = sum;
}
