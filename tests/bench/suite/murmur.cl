// MurmurHash3 of 16-byte keys.
__kernel void murmur(__global const uint *keys, __global uint *hashes, uint seed)
{
    size_t i = get_global_id(0);
    uint h = seed;
    for (int word = 0; word < 4; word++) {
        h ^= rotate(keys[4 * i + word] * 0xcc9e2d51u, 15u) * 0x1b873593u;
        h = rotate(h, 13u) * 5 + 0xe6546b64u;
    }
    h ^= 16;
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    hashes[i] = h ^ (h >> 16);
}
