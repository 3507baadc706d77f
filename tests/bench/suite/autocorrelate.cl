__kernel void autocorrelate(__global const float *x, __global float *out, int n)
{
    int lag = get_global_id(0);
    float sum = 0.0f;
    for (int i = 0; i + lag < n; i++)
        sum += x[i] * x[i + lag];
    out[lag] = sum / n;
}
