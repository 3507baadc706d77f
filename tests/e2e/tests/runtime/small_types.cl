#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void halves(global const half *a, global const half *b, global const half *c, global half16 *out, half scale) {
    size_t i = get_global_id(0);
    half x = a[i], y = b[i], z = c[i], whole;
    double near_tie = (double)x * (1 + 0x1p-11) * (1 + 0x1p-40);
    half2 pair = (half2)(x, y) * scale;
    out[i] = (half16)(x + y, x * y, x / y, -x, x < y ? z : y, sqrt(x), fma(x, y, z), (half)near_tie,
                      (half)(int)(i * 3), (half)convert_short_sat_rtp(x), convert_half_rtz(near_tie), pair,
                      nextafter(x, y), fract(x, &whole), exp(x));
}

kernel void dots(global const uint *a, global const uint *b, global int8 *out) {
    size_t i = get_global_id(0);
    uchar4 ua = as_uchar4(a[i]), ub = as_uchar4(b[i]);
    char4 sa = as_char4(a[i]), sb = as_char4(b[i]);
    out[i] = (int8)((int)dot(ua, ub), dot(sa, sb), dot(ua, sb), dot_4x8packed_su_int(a[i], b[i]),
                    dot_acc_sat(sa, sb, INT_MAX - 5), (int)dot_acc_sat(ua, ub, UINT_MAX - 70000),
                    dot_4x8packed_ss_int(a[0], b[0]), 0);
}
