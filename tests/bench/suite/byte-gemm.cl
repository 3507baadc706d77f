// A quantised matrix product, with four weights to a word.
__kernel void byte_gemm(__global const uchar4 *a, __global const char4 *b, __global int *c, int n, int words)
{
    int x = get_global_id(0), y = get_global_id(1), sum = 0;
    for (int i = 0; i < words; i++)
        sum += dot(a[y * words + i], b[i * n + x]);
    c[y * n + x] = sum;
}
