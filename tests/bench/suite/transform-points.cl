__kernel void transform_points(__global const float *in, __global float *out, __constant float4 *matrix)
{
    size_t i = get_global_id(0);
    float4 p = (float4)(vload3(i, in), 1.0f);
    float3 q = (float3)(dot(matrix[0], p), dot(matrix[1], p), dot(matrix[2], p));
    vstore3(q / dot(matrix[3], p), i, out);
}
