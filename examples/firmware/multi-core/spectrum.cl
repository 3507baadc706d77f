// The magnitude of one frequency of a signal for each work-group.
kernel void spectrum(global const float *signal, uint length, global float *magnitudes, local float2 *sums) {
    uint item = get_local_id(0), frequency = get_group_id(0);
    float2 sum = 0;
    for (uint time = item; time < length; time += get_local_size(0)) {
        float half_turns = 2.0f * (time * frequency % length) / length;
        sum += signal[time] * (float2)(cospi(half_turns), sinpi(half_turns));
    }
    sums[item] = sum;
    for (uint half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < half_size) sums[item] += sums[item + half_size];
    }
    if (item == 0) magnitudes[frequency] = sqrt(sums[0].x * sums[0].x + sums[0].y * sums[0].y);
}
