// has: launch_flags: 1
kernel void sum(global const float *in, global float *out, int n) {
    for (int k = 0; k < n; k++)
        out[get_global_id(0)] += in[k];
}
