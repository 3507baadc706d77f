kernel void sample(read_only image2d_t image, sampler_t sampler, float2 at, global float4 *colour) {
    *colour = read_imagef(image, sampler, at);
}

kernel void layer(read_only image1d_array_t image, int2 at, global uint4 *colour) {
    *colour = read_imageui(image, at);
}

// `colour` holds bits, of the type that `kind` names.
kernel void paint(write_only image1d_t image, uint4 colour, int kind) {
    if (kind == 0)
        write_imagef(image, 0, as_float4(colour));
    else if (kind == 1)
        write_imagei(image, 0, as_int4(colour));
    else
        write_imageui(image, 0, colour);
}
