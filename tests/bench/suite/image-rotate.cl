__constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

__kernel void image_rotate(__read_only image2d_t in, __write_only image2d_t out, float sine, float cosine)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float2 centre = 0.5f * convert_float2(get_image_dim(in));
    float2 d = convert_float2(at) - centre;
    float2 from = centre + (float2)(d.x * cosine - d.y * sine, d.x * sine + d.y * cosine);
    write_imagef(out, at, read_imagef(in, linear, from));
}
