__constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void image_sharpen(__read_only image2d_t in, __write_only image2d_t out, float amount)
{
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 around = read_imagef(in, nearest, at + (int2)(-1, 0)) + read_imagef(in, nearest, at + (int2)(1, 0))
                  + read_imagef(in, nearest, at + (int2)(0, -1)) + read_imagef(in, nearest, at + (int2)(0, 1));
    float4 centre = read_imagef(in, nearest, at);
    write_imagef(out, at, centre + amount * (4.0f * centre - around));
}
