// has: gang: [8, 1, 1]
// has: fmul <64 x float>
kernel void powers(global const float8 *in, global float *out, int n) {
    float8 x = in[get_global_id(0)], power = x;
    for (int i = 0; i < n; i++)
        power *= x;
    out[get_global_id(0)] = power.s0 + power.s1 + power.s2 + power.s3 + power.s4 + power.s5 + power.s6 + power.s7;
}
