// Walsh-Hadamard transforms of four elements, by shuffles.
__kernel void sub_group_hadamard(__global const float *in, __global float *out)
{
    float x = in[get_global_id(0)];
    for (uint step = 1; step < 4; step *= 2) {
        float other = sub_group_shuffle_xor(x, step);
        x = get_sub_group_local_id() & step ? other - x : other + x;
    }
    out[get_global_id(0)] = x;
}
