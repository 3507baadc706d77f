// A work-item solves one system, stored as a row, by the Thomas algorithm.
__kernel void tridiagonal(__global const float *below, __global float *diagonal, __global const float *above,
                          __global float *x, int n)
{
    int row = get_global_id(0) * n;
    for (int i = 1; i < n; i++) {
        float factor = below[row + i] / diagonal[row + i - 1];
        diagonal[row + i] -= factor * above[row + i - 1];
        x[row + i] -= factor * x[row + i - 1];
    }
    x[row + n - 1] /= diagonal[row + n - 1];
    for (int i = n - 2; i >= 0; i--)
        x[row + i] = (x[row + i] - above[row + i] * x[row + i + 1]) / diagonal[row + i];
}
