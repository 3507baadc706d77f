// has: store <96 x float>
// lacks: a scatter
kernel void triples(global float *out, global const float *in) {
    int i = get_global_id(0);
    float x = in[i];
    out[3 * i] = x;
    out[3 * i + 1] = x + 1;
    out[3 * i + 2] = x + 2;
}
