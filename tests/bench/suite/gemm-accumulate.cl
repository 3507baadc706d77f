// The row is dimension 0, and the sum builds up in global memory.
__kernel void gemm_accumulate(__global float *a, __global float *b, __global float *c, float alpha, int n)
{
    int row = get_global_id(0);
    int col = get_global_id(1);
    if (row < n && col < n) {
        for (int k = 0; k < n; k++)
            c[row * n + col] += alpha * a[row * n + k] * b[k * n + col];
    }
}
