// A work-group transforms 256 points, leaving them in bit-reversed order.
#define N 256

__kernel void fft_local(__global const float2 *in, __global float2 *out, __constant float2 *twiddles)
{
    __local float2 x[N];
    int lid = get_local_id(0), base = get_group_id(0) * N;
    x[lid] = in[base + lid];
    x[lid + N / 2] = in[base + lid + N / 2];
    for (int span = N / 2, step = 1; span > 0; span >>= 1, step <<= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int k = lid & (span - 1), i = 2 * lid - k;
        float2 w = twiddles[k * step], d = x[i] - x[i + span];
        x[i] += x[i + span];
        x[i + span] = (float2)(d.x * w.x - d.y * w.y, d.x * w.y + d.y * w.x);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + lid] = x[lid];
    out[base + lid + N / 2] = x[lid + N / 2];
}
