// SHA-256's compression of one block a work-item. The host passes the constants.
#define ROR(x, n) rotate((x), 32u - (n))

__kernel void sha256(__global const uint *blocks, __constant uint *start, __constant uint *k,
                     __global uint *digests)
{
    size_t id = get_global_id(0);
    uint w[64];
    for (int t = 0; t < 16; t++)
        w[t] = blocks[id * 16 + t];
    for (int t = 16; t < 64; t++) {
        uint s0 = ROR(w[t - 15], 7) ^ ROR(w[t - 15], 18) ^ (w[t - 15] >> 3);
        uint s1 = ROR(w[t - 2], 17) ^ ROR(w[t - 2], 19) ^ (w[t - 2] >> 10);
        w[t] = w[t - 16] + s0 + w[t - 7] + s1;
    }
    uint a = start[0], b = start[1], c = start[2], d = start[3];
    uint e = start[4], f = start[5], g = start[6], h = start[7];
    for (int t = 0; t < 64; t++) {
        uint t1 = h + (ROR(e, 6) ^ ROR(e, 11) ^ ROR(e, 25)) + bitselect(g, f, e) + k[t] + w[t];
        uint t2 = (ROR(a, 2) ^ ROR(a, 13) ^ ROR(a, 22)) + bitselect(a, b, a ^ c);
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    vstore8((uint8)(a, b, c, d, e, f, g, h) + vload8(0, start), id, digests);
}
