void atomic_add_float(volatile __global float *sum, float value)
{
    uint seen, expected;
    do {
        expected = as_uint(*sum);
        seen = atomic_cmpxchg((volatile __global uint *)sum, expected, as_uint(as_float(expected) + value));
    } while (seen != expected);
}

__kernel void scatter_add(__global const int *slots, __global const float *values, __global float *sums)
{
    size_t i = get_global_id(0);
    atomic_add_float(&sums[slots[i]], values[i]);
}
