__kernel void column_variance(__global const double *table, __global double *variance, int rows, int cols)
{
    int col = get_global_id(0);
    if (col >= cols)
        return;
    double mean = 0.0;
    for (int row = 0; row < rows; row++)
        mean += table[row * cols + col];
    mean /= rows;
    double sum = 0.0;
    for (int row = 0; row < rows; row++) {
        double d = table[row * cols + col] - mean;
        sum += d * d;
    }
    variance[col] = sum / (rows - 1);
}
