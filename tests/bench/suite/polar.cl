__kernel void polar(__global const float *re, __global const float *im, __global float *decibels,
                    __global float *phase)
{
    size_t i = get_global_id(0);
    decibels[i] = 20.0f * log10(hypot(re[i], im[i]));
    phase[i] = atan2(im[i], re[i]);
}
