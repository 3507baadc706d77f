__kernel void bilateral(__global const float *in, __global float *out, int width, int height, float sharpness)
{
    int x = get_global_id(0), y = get_global_id(1);
    float centre = in[y * width + x], sum = 0.0f, total = 0.0f;
    for (int j = max(y - 2, 0); j <= min(y + 2, height - 1); j++) {
        for (int i = max(x - 2, 0); i <= min(x + 2, width - 1); i++) {
            float value = in[j * width + i], change = value - centre;
            float weight = native_exp(-0.125f * ((i - x) * (i - x) + (j - y) * (j - y)) - sharpness * change * change);
            sum += weight * value;
            total += weight;
        }
    }
    out[y * width + x] = sum / total;
}
