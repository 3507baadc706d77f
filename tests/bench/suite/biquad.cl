// A work-item filters one channel of interleaved samples.
__kernel void biquad(__global const float *in, __global float *out, float4 c, int samples)
{
    int channel = get_global_id(0), channels = get_global_size(0);
    float z1 = 0.0f, z2 = 0.0f;
    for (int t = 0; t < samples; t++) {
        float x = in[t * channels + channel];
        float y = c.s0 * x + z1;
        z1 = c.s1 * x - c.s2 * y + z2;
        z2 = c.s0 * x - c.s3 * y;
        out[t * channels + channel] = y;
    }
}
