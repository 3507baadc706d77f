#define GROUP 64

float across_group(float mine, bool maximum, __local float *partial)
{
    int lid = get_local_id(0);
    partial[lid] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int s = GROUP / 2; s > 0; s >>= 1) {
        if (lid < s)
            partial[lid] = maximum ? fmax(partial[lid], partial[lid + s]) : partial[lid] + partial[lid + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float all = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return all;
}

// A work-group takes one row.
__kernel void softmax(__global const float *in, __global float *out, int cols)
{
    __local float partial[GROUP];
    in += get_group_id(0) * cols;
    out += get_group_id(0) * cols;
    float top = -INFINITY, sum = 0.0f;
    for (int j = get_local_id(0); j < cols; j += GROUP)
        top = fmax(top, in[j]);
    top = across_group(top, true, partial);
    for (int j = get_local_id(0); j < cols; j += GROUP)
        sum += out[j] = exp(in[j] - top);
    sum = across_group(sum, false, partial);
    for (int j = get_local_id(0); j < cols; j += GROUP)
        out[j] /= sum;
}
