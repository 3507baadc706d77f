typedef struct { char tag; int4 vector; short last; } record;

kernel void values(global uint *out, char small, ulong wide, short middle, float4 vector, record all) {
    out[0] = small;
    out[1] = wide;
    out[2] = wide >> 32;
    out[3] = middle;
    out[4] = as_uint(vector.w);
    out[5] = all.tag;
    out[6] = all.vector.w;
    out[7] = all.last;
}

constant uint primes[] = {2, 3, 5, 7, 11};

kernel void pointers(global uint *out, constant uint *table, global const uint *part, global uint *none, uint i) {
    uint own[8];
    for (int k = 0; k < 8; k++)
        own[k] = table[k] * k;
    out[0] = table[i];
    out[1] = part[i];
    out[2] = none == 0;
    out[3] = primes[i];
    out[4] = own[i];
}
