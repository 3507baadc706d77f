// has: fadd <8 x float>
// has: a loop runs for one work-item at a time
kernel void task(global const float *in, global float *out, int n) {
    for (int i = 0; i < n; i++)
        out[i] = in[i] + 1;
}
