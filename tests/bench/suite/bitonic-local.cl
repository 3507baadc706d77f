__kernel void bitonic_local(__global const uint *in, __global uint *out, __local uint *keys)
{
    uint lid = get_local_id(0), n = get_local_size(0);
    keys[lid] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = 2; run <= n; run <<= 1) {
        for (uint gap = run >> 1; gap > 0; gap >>= 1) {
            uint other = lid ^ gap;
            if (other > lid) {
                uint a = keys[lid], b = keys[other];
                if ((a > b) == ((lid & run) == 0)) {
                    keys[lid] = b;
                    keys[other] = a;
                }
            }
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    out[get_global_id(0)] = keys[lid];
}
