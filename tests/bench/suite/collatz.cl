__kernel void collatz(__global uint *lengths)
{
    ulong n = get_global_id(0) + 1;
    uint steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    lengths[get_global_id(0)] = steps;
}
