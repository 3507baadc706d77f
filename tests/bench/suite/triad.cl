__kernel void triad(__global double *a, __global const double *b, __global const double *c, double scale)
{
    size_t i = get_global_id(0);
    a[i] = b[i] + scale * c[i];
}
