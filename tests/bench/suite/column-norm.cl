// Only the first work-item has work, as in the serial steps of a factorisation.
__kernel void column_norm(__global const float *a, __global float *norm, int n, int column)
{
    if (get_global_id(0) == 0) {
        float sum = 0.0f;
        for (int i = 0; i < n; i++)
            sum += a[i * 8 + column] * a[i * 8 + column];
        *norm = sqrt(sum);
    }
}
