// A Q15 low-pass filter that keeps every fourth sample.
__kernel void decimate(__global const short *in, __constant short *taps, __global short *out)
{
    int i = get_global_id(0);
    int sum = 1 << 14;
    for (int k = 0; k < 32; k++)
        sum += in[4 * i + k] * taps[k];
    out[i] = convert_short_sat(sum >> 15);
}
