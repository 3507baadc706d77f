// has: []
kernel void copy(global const float *in, global float *out, int width) {
    short x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = in[y * width + x];
}
