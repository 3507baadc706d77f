#pragma OPENCL EXTENSION cl_khr_fp16 : enable
__kernel void half_gemm(__global const half *a, __global const half *b, __global float *c, int n)
{
    int x = get_global_id(0), y = get_global_id(1);
    half sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[y * n + i] * b[i * n + x];
    c[y * n + x] = sum;
}
