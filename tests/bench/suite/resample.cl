// For each particle, the first entry of a cumulative distribution that reaches its draw.
__kernel void resample(__global const double *cumulative, __global const double *draws, __global int *chosen, int n)
{
    int i = get_global_id(0), found = n - 1;
    for (int k = 0; k < n; k++) {
        if (cumulative[k] >= draws[i]) {
            found = k;
            break;
        }
    }
    chosen[i] = found;
}
