// has: a loop runs for one work-item at a time
kernel void sparse(global const int *starts, global const int *at, global const float *x, global float *y) {
    int row = get_global_id(0), end = starts[row + 1];
    float sum = 0;
    for (int k = starts[row]; k < end; k++)
        sum += x[at[k]];
    y[row] = sum;
}
