// The Philox 4x32-10 counter-based generator.
__kernel void philox(__global uint4 *out, uint2 key)
{
    uint4 c = (uint4)((uint)get_global_id(0), 0, 0, 0);
    for (int round = 0; round < 10; round++) {
        c = (uint4)(mul_hi(0xcd9e8d57u, c.z) ^ c.y ^ key.x, 0xcd9e8d57u * c.z,
                    mul_hi(0xd2511f53u, c.x) ^ c.w ^ key.y, 0xd2511f53u * c.x);
        key += (uint2)(0x9e3779b9u, 0xbb67ae85u);
    }
    out[get_global_id(0)] = c;
}
