__kernel void pair_distances(__global const float *points, __global float *distances, int n, int dims)
{
    int j = get_global_id(0);
    int i = get_global_id(1);
    if (i >= n || j >= n)
        return;
    float sum = 0.0f;
    for (int d = 0; d < dims; d++) {
        float diff = points[i * dims + d] - points[j * dims + d];
        sum += diff * diff;
    }
    distances[i * n + j] = sqrt(sum);
}
