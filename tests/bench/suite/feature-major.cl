// Turns a table of points into one array for each feature.
__kernel void feature_major(__global const float *points, __global float *features, int n, int dims)
{
    uint i = get_global_id(0);
    if (i < n)
        for (int d = 0; d < dims; d++)
            features[d * n + i] = points[i * dims + d];
}
