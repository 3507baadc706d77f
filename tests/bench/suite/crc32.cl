__kernel void crc32(__global const uchar *packets, __constant uint *table, __global uint *sums, int length)
{
    __global const uchar *packet = packets + get_global_id(0) * length;
    uint crc = 0xffffffff;
    for (int i = 0; i < length; i++)
        crc = table[(crc ^ packet[i]) & 0xff] ^ (crc >> 8);
    sums[get_global_id(0)] = ~crc;
}
