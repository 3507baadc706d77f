#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__kernel void half_swish(__global const half *in, __global float *out)
{
    half x = in[get_global_id(0)] * 0.5h + 0.25h;
    out[get_global_id(0)] = x / (1.0h + exp(-x));
}
