__kernel void power_mod(__global const uint *bases, __global uint *powers, uint exponent, uint modulus)
{
    ulong base = bases[get_global_id(0)] % modulus, power = 1;
    for (uint left = exponent; left; left >>= 1) {
        if (left & 1)
            power = power * base % modulus;
        base = base * base % modulus;
    }
    powers[get_global_id(0)] = power;
}
