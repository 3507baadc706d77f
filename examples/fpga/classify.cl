// A linear classifier in 8 bits. The CPU runs the first and last kernels, and the FPGA the second.

#ifndef dot4
int dot4(char4 a, char4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }
#endif

kernel void quantise(global const float4 *features, global char4 *bytes) {
    size_t i = get_global_id(0);
    bytes[i] = convert_char4_sat(features[i] * 64);
}

kernel void score(global const char4 *samples, global const char4 *weights, global int *scores, int length) {
    size_t class = get_global_id(0), sample = get_global_id(1);
    int sum = 0;
    for (int i = 0; i < length; i++)
        sum += dot4(samples[sample * length + i], weights[class * length + i]);
    scores[sample * get_global_size(0) + class] = sum;
}

kernel void choose(global const int *scores, global int *labels, int classes) {
    size_t sample = get_global_id(0);
    int best = 0;
    for (int class = 1; class < classes; class++)
        best = scores[sample * classes + class] > scores[sample * classes + best] ? class : best;
    labels[sample] = best;
}
