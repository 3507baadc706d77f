__kernel void bitonic_pass(__global float *keys, uint run, uint gap)
{
    uint i = get_global_id(0);
    uint low = (i / gap) * 2 * gap + i % gap, high = low + gap;
    float a = keys[low], b = keys[high];
    bool ascending = (low & run) == 0;
    keys[low] = ascending ? fmin(a, b) : fmax(a, b);
    keys[high] = ascending ? fmax(a, b) : fmin(a, b);
}
