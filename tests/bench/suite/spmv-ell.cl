// Entries are stored a column at a time, and a negative index is padding.
__kernel void spmv_ell(__global const int *columns, __global const double *values, __global const double *x,
                       __global double *y, int rows, int per_row)
{
    int row = get_global_id(0);
    if (row >= rows)
        return;
    double sum = 0.0;
    for (int j = 0; j < per_row; j++) {
        int column = columns[j * rows + row];
        if (column >= 0)
            sum += values[j * rows + row] * x[column];
    }
    y[row] = sum;
}
