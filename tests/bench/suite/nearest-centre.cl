__kernel void nearest_centre(__global const float *points, __global const float *centres, __global int *labels,
                             int n, int count, int dims)
{
    int i = get_global_id(0);
    if (i >= n)
        return;
    float best = FLT_MAX;
    int label = 0;
    for (int c = 0; c < count; c++) {
        float sum = 0.0f;
        for (int d = 0; d < dims; d++) {
            float diff = points[d * n + i] - centres[c * dims + d];
            sum += diff * diff;
        }
        if (sum < best) {
            best = sum;
            label = c;
        }
    }
    labels[i] = label;
}
