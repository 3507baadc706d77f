// A sub-group multiplies one row at a time.
__kernel void sub_group_gemv(__global const float *a, __global const float *x, __global float *y, int rows, int n)
{
    for (int r = get_sub_group_id(); r < rows; r += get_num_sub_groups()) {
        int row = get_group_id(0) * rows + r;
        float sum = 0;
        for (int i = get_sub_group_local_id(); i < n; i += get_max_sub_group_size())
            sum += a[row * n + i] * x[i];
        sum = sub_group_reduce_add(sum);
        if (get_sub_group_local_id() == 0)
            y[row] = sum;
    }
}
