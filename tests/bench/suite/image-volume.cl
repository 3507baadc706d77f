// A maximum-intensity projection along slanted rays.
__constant sampler_t linear = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void image_volume(__read_only image3d_t volume, __global float *out, int steps)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 at = (float4)((float)x / get_global_size(0), (float)y / get_global_size(1), 0.0f, 0.0f);
    float4 stride = (float4)(0.1f, -0.05f, 1.0f, 0.0f) / (float)steps;
    float brightest = 0.0f;
    for (int i = 0; i < steps; i++, at += stride)
        brightest = fmax(brightest, read_imagef(volume, linear, at).x);
    out[y * get_global_size(0) + x] = brightest;
}
