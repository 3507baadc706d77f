__kernel void lerp4(__global const float4 *from, __global const float4 *to, __global float4 *out, float t)
{
    uint i = get_global_id(0);
    out[i] = mix(from[i], to[i], t);
}
