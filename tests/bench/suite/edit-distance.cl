// A group of 16 fills a 16 x 16 table, one anti-diagonal at a time.
#define N 16
__kernel void edit_distance(__global const uchar *a, __global const uchar *b, __global int *distances)
{
    __local int table[N + 1][N + 1];
    int t = get_local_id(0), pair = get_group_id(0);
    table[0][t + 1] = table[t + 1][0] = t + 1;
    if (t == 0)
        table[0][0] = 0;
    for (int d = 0; d < 2 * N - 1; d++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int j = d - t;
        if (j >= 0 && j < N) {
            int change = table[t][j] + (a[pair * N + t] != b[pair * N + j]);
            table[t + 1][j + 1] = min(change, min(table[t][j + 1], table[t + 1][j]) + 1);
        }
    }
    if (t == N - 1)
        distances[pair] = table[N][N];
}
