// A work-item fills one row of the upper triangle of A'A, and its mirror.
__kernel void gram_matrix(__global const float *a, __global float *gram, int rows, int cols)
{
    int i = get_global_id(0);
    if (i >= cols)
        return;
    for (int j = i; j < cols; j++) {
        gram[i * cols + j] = 0.0f;
        for (int k = 0; k < rows; k++)
            gram[i * cols + j] += a[k * cols + i] * a[k * cols + j];
        gram[j * cols + i] = gram[i * cols + j];
    }
}
