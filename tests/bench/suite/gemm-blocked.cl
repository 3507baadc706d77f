// Each work-item keeps a 4 x 4 block of the result in registers.
#define THREADS 16
#define BLOCK 4
#define TILE (THREADS * BLOCK)
#define DEPTH 16

__kernel __attribute__((reqd_work_group_size(THREADS, THREADS, 1)))
void gemm_blocked(int n, __global const float *a, __global const float *b, __global float *c)
{
    __local float a_tile[TILE][DEPTH];
    __local float b_tile[DEPTH][TILE];
    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    float sum[BLOCK][BLOCK] = {{0.0f}};

    for (int t = 0; t < n; t += DEPTH) {
        for (int i = 0; i < BLOCK; i++) {
            a_tile[ty + i * THREADS][tx] = a[(top + ty + i * THREADS) * n + t + tx];
            b_tile[ty][tx + i * THREADS] = b[(t + ty) * n + left + tx + i * THREADS];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < DEPTH; k++) {
            float b_row[BLOCK];
            for (int j = 0; j < BLOCK; j++)
                b_row[j] = b_tile[k][tx + j * THREADS];
            for (int i = 0; i < BLOCK; i++)
                for (int j = 0; j < BLOCK; j++)
                    sum[i][j] += a_tile[ty + i * THREADS][k] * b_row[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int i = 0; i < BLOCK; i++)
        for (int j = 0; j < BLOCK; j++)
            c[(top + ty + i * THREADS) * n + left + tx + j * THREADS] = sum[i][j];
}
