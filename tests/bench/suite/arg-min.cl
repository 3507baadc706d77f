#define GROUP 128

__kernel void arg_min(__global const float *in, __global int *winners)
{
    __local float value[GROUP];
    __local int index[GROUP];
    int lid = get_local_id(0);
    value[lid] = in[get_global_id(0)];
    index[lid] = get_global_id(0);
    for (int s = 1; s < GROUP; s *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid % (2 * s) == 0 && value[lid + s] < value[lid]) {
            value[lid] = value[lid + s];
            index[lid] = index[lid + s];
        }
    }
    if (lid == 0)
        winners[get_group_id(0)] = index[0];
}
