kernel void reverse(global int *data, local int *copy) {
    copy[get_local_id(0)] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = copy[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void increment(global int *data) { data[get_global_id(0)]++; }

// Ends only if every work-group runs at once. Each notes where its local memory is.
kernel void meet(volatile global uint *data, local int *own) {
    data[1 + get_group_id(0)] = (uint)own;
    atomic_inc(data);
    while (data[0] < get_num_groups(0)) {}
}

kernel void add(global float *data) { data[0] += data[1]; }

kernel void greet(float value) { printf("kernel says %d %.3f %v2hld\n", -5, value, (int2)(1, 2)); }

kernel void sample(read_only image2d_t image, global float *out) {
    const sampler_t linear = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP_TO_EDGE;
    *out = read_imagef(image, linear, (float2)(1, 1)).x;
}
