// Tuned for a CPU: a work-item keeps 8 rows of 8 columns in vectors of its own.
__attribute__((reqd_work_group_size(8, 8, 1)))
__kernel void gemm_vectors(int n, __global const float8 *a_transposed, __global const float8 *b, __global float8 *c)
{
    int col = get_global_id(0), row = get_global_id(1), vectors = n / 8;
    float8 sum[8];
    for (int i = 0; i < 8; i++)
        sum[i] = 0.0f;
    for (int k = 0; k < n; k++) {
        float8 left = a_transposed[k * vectors + row], right = b[k * vectors + col];
        sum[0] += left.s0 * right, sum[1] += left.s1 * right, sum[2] += left.s2 * right, sum[3] += left.s3 * right;
        sum[4] += left.s4 * right, sum[5] += left.s5 * right, sum[6] += left.s6 * right, sum[7] += left.s7 * right;
    }
    for (int i = 0; i < 8; i++)
        c[(row * 8 + i) * vectors + col] = sum[i];
}
