__kernel void gamma(__global const float4 *in, __global float4 *out, float exponent)
{
    size_t i = get_global_id(0);
    float4 pixel = in[i];
    out[i] = (float4)(pow(pixel.xyz, (float3)exponent), pixel.w);
}
