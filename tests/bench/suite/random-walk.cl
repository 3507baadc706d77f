float uniform(uint *state)
{
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 8) + 1) * 0x1p-24f;
}

// The mean of a geometric Brownian path, with Box-Muller normals.
__kernel void random_walk(__global const uint *seeds, __global float *means, int steps, float drift, float noise)
{
    uint state = seeds[get_global_id(0)] | 1;
    float price = 100.0f, sum = 0.0f;
    for (int t = 0; t < steps; t++) {
        float radius = sqrt(-2.0f * log(uniform(&state)));
        price *= exp(drift + noise * radius * cos(2.0f * M_PI_F * uniform(&state)));
        sum += price;
    }
    means[get_global_id(0)] = sum / steps;
}
