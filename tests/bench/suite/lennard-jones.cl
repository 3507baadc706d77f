__kernel void lennard_jones(__global const float4 *atoms, __global const int *neighbours, __global float4 *forces,
                            int count, float cutoff)
{
    uint i = get_global_id(0), n = get_global_size(0);
    float4 me = atoms[i], force = 0.0f;
    for (int j = 0; j < count; j++) {
        float4 d = me - atoms[neighbours[j * n + i]];
        float r2 = d.x * d.x + d.y * d.y + d.z * d.z + 0.5f;
        if (r2 < cutoff) {
            float inverse = 1.0f / r2, sixth = inverse * inverse * inverse;
            force += d * (inverse * sixth * (2.0f * sixth - 1.0f));
        }
    }
    forces[i] = force;
}
