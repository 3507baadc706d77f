// Eight work-items share each row of a CSR matrix.
__kernel void spmv_warp(__global const int *row_start, __global const int *columns, __global const float *values,
                        __global const float *x, __global float *y)
{
    __local float partial[128];
    int t = get_local_id(0), lane = t & 7, row = get_global_id(0) / 8;
    float sum = 0.0f;
    for (int j = row_start[row] + lane; j < row_start[row + 1]; j += 8)
        sum += values[j] * x[columns[j]];
    partial[t] = sum;
    for (int s = 4; s > 0; s /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < s)
            partial[t] += partial[t + s];
    }
    if (lane == 0)
        y[row] = partial[t];
}
