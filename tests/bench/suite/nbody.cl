__kernel void nbody(__global const float4 *bodies, __global float4 *pull, int n, float softening)
{
    float4 me = bodies[get_global_id(0)];
    float3 sum = 0.0f;
    for (int j = 0; j < n; j++) {
        float4 other = bodies[j];
        float3 d = other.xyz - me.xyz;
        float inverse = rsqrt(dot(d, d) + softening);
        sum += d * (other.w * inverse * inverse * inverse);
    }
    pull[get_global_id(0)] = (float4)(sum, 0.0f);
}
