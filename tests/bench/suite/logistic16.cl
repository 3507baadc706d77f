// Sixteen logistic maps a work-item, and their sum.
__kernel void logistic16(__global const float16 *seeds, __global float *sums, float rate, int steps)
{
    float16 x = seeds[get_global_id(0)];
    for (int i = 0; i < steps; i++)
        x = rate * x * (1.0f - x);
    float8 eight = x.lo + x.hi;
    float4 four = eight.lo + eight.hi;
    sums[get_global_id(0)] = four.x + four.y + four.z + four.w;
}
