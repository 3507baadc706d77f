// has: []
kernel void enlarge(global const float *in, global float *out) {
    int x = get_global_id(0);
    out[x] = in[x / 2] + in[(x + 1) >> 1] + in[x ^ 1];
}
