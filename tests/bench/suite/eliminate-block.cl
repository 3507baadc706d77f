// A group of 16 factorises one 16 x 16 block in local memory, a column at a time.
#define N 16
__kernel void eliminate_block(__global float *blocks)
{
    __local float m[N * N];
    int t = get_local_id(0);
    __global float *block = blocks + get_group_id(0) * N * N;
    for (int i = 0; i < N; i++)
        m[i * N + t] = block[i * N + t] + (i == t ? N : 0);
    for (int i = 0; i < N - 1; i++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t > i) {
            for (int j = 0; j < i; j++)
                m[t * N + i] -= m[t * N + j] * m[j * N + i];
            m[t * N + i] /= m[i * N + i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t > i)
            for (int j = 0; j <= i; j++)
                m[(i + 1) * N + t] -= m[(i + 1) * N + j] * m[j * N + t];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < N; i++)
        block[i * N + t] = m[i * N + t];
}
