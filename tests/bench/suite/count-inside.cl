__kernel void count_inside(__global const float2 *points, __global uint *count)
{
    float2 p = points[get_global_id(0)];
    if (dot(p, p) <= 1.0f)
        atomic_inc(count);
}
