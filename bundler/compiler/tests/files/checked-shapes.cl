// has: load <32 x float>
// lacks: a gather
kernel void wrap(global const float *in, global float *out, int n) {
    int i = get_global_id(0);
    out[i] = in[i % n] + in[max(i - 1, 0)];
}
