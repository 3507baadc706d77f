// One radix-2 Stockham pass, joining transforms of length span.
__kernel void fft_pass(__global const float2 *in, __global float2 *out, int span)
{
    int i = get_global_id(0), half_n = get_global_size(0);
    int k = i & (span - 1);
    float cosine, sine = sincos(-M_PI_F * k / span, &cosine);
    float2 a = in[i], b = in[i + half_n];
    b = (float2)(b.x * cosine - b.y * sine, b.x * sine + b.y * cosine);
    out[2 * i - k] = a + b;
    out[2 * i - k + span] = a - b;
}
