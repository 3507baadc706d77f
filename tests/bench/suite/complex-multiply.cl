__kernel void complex_multiply(__global const float2 *a, __global const float2 *b, __global float2 *out, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float2 p = a[i], q = b[i];
    out[i] = (float2)(p.x * q.x - p.y * q.y, p.x * q.y + p.y * q.x);
}
