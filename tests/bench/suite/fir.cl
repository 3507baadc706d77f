__kernel void fir(__global const float *in, __constant float *taps, __global float *out, int tap_count, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0.0f;
    for (int k = 0; k < tap_count; k++)
        sum += taps[k] * in[i + tap_count - 1 - k];
    out[i] = sum;
}
