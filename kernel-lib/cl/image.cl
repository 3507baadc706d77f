// Image reads, writes and queries.
// Types: image1d_t image1d_buffer_t image1d_array_t image2d_t image2d_array_t image3d_t
// Branches: keep

#include "include/pixel.h"
#include "include/half_calls.h"

//                              axes layered coordinate width
#define SHAPE_image1d_t         1,   0,
#define SHAPE_image1d_buffer_t  1,   0,
#define SHAPE_image1d_array_t   1,   1,      2
#define SHAPE_image2d_t         2,   0,      2
#define SHAPE_image2d_array_t   2,   1,      4
#define SHAPE_image3d_t         3,   0,      4
#define AXES APPLY(COLUMN_0, JOIN(SHAPE_, S))
#define LAYERED APPLY(COLUMN_1, JOIN(SHAPE_, S))
#define COORDINATE(type) JOIN(type, APPLY(COLUMN_2, JOIN(SHAPE_, S), ))
#define BUFFER_image1d_buffer_t 1
#define TAKES_SAMPLER (JOIN(BUFFER_, S) != 1)

// Every coordinate is padded to three elements. A layer follows the last axis.
#if AXES + LAYERED == 1
#define PADDED(type, c) (type##3)(c, 0, 0)
#elif AXES + LAYERED == 2
#define PADDED(type, c) (type##3)(c, 0)
#else
#define PADDED(type, c) c.xyz
#endif

#define DESCRIPTOR(image) ((Image)__clbake_unwrap(image))
#define SAMPLER_BITS(sampler) ((uint)(size_t)__clbake_unwrap(sampler))
#define ADDRESSING(sampler) ((sampler) & 0xe)

// The extent of each element of a coordinate.
HELPER int3 extent(Image image) {
    int3 size = (int3)(image->width, AXES > 1 ? image->height : 1, AXES > 2 ? image->depth : 1);
#if LAYERED
    size[AXES] = image->array_size;
#endif
    return size;
}

HELPER Place place(Image image, int3 at, bool is_scattered) {
    int slice = AXES == 3 || LAYERED ? at[AXES + LAYERED - 1] : 0;
    return (Place){image, at.x, AXES > 1 ? at.y : 0, slice, is_scattered};
}

// Every addressing mode clamps, so that no coordinate reaches memory outside the image.
HELPER int held(int index, int size) { return MIN(MAX(index, 0), size - 1); }
HELPER int3 clamped(Image image, int3 at) {
    int3 size = extent(image);
    return (int3)(held(at.x, size.x), held(at.y, size.y), held(at.z, size.z));
}

HELPER bool is_within(Image image, int3 at, int elements) {
    int3 inside = as_uint3(at) < as_uint3(extent(image));
    return (inside.x & (elements > 1 ? inside.y : -1) & (elements > 2 ? inside.z : -1)) != 0;
}

HELPER bool misses_border(Image image, uint sampler, int3 at) {
    return (ADDRESSING(sampler) != CLK_ADDRESS_CLAMP) | is_within(image, at, AXES);
}

// The first pixel that a coordinate touches, and the weights of its neighbours.
typedef struct {
    int3 first;
    float3 weight;
} Footprint;

HELPER Footprint footprint(Image image, uint sampler, float3 coordinate, bool linear) {
    float3 size = convert_float3(extent(image)), at = coordinate;
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) {
        if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT)
            at -= floor(at);
        else if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT)
            at = ABS(at - 2 * rint(at * 0.5f));
        at *= size;
    }
    at -= linear ? 0.5f : 0;
#if LAYERED
    at[AXES] = rint(coordinate[AXES]);
#endif
    // Far enough outside to read as any further coordinate does, and no NaN.
    at = at > -2 ? at : -2;
    at = at < size ? at : size;
    float3 first = floor(at);
    return (Footprint){CAST(int3, first), at - first};
}

HELPER int3 wrapped(Image image, uint sampler, int3 at) {
    if (ADDRESSING(sampler) != CLK_ADDRESS_REPEAT)
        return at;
    int3 size = extent(image), inside = at < 0 ? at + size : at >= size ? at - size : at;
    return (int3)(0, 1, 2) < AXES ? inside : at;
}

#define READ_PIXEL(name, type, load)                                                                 \
    HELPER type name##_at(Image image, uint sampler, int3 at, bool is_scattered) {                   \
        Place p = place(image, clamped(image, at), is_scattered);                                    \
        return load(image, p, misses_border(image, sampler, at));                                    \
    }                                                                                                \
    READ_UNSAMPLED(name, type, read_only) READ_UNSAMPLED(name, type, read_write)
#define READ_UNSAMPLED(name, type, access)                                                           \
    BUILTIN type name(access S image, COORDINATE(int) c) {                                           \
        return name##_at(DESCRIPTOR(image), CLK_ADDRESS_NONE, PADDED(int, c), false);                \
    }
READ_PIXEL(read_imagef, float4, load_float)
READ_PIXEL(read_imagei, int4, load_signed)
READ_PIXEL(read_imageui, uint4, load_unsigned)

#if TAKES_SAMPLER
#define READ_SAMPLED(name, type)                                                                     \
    BUILTIN type name(read_only S image, sampler_t sampler, COORDINATE(int) c) {                     \
        return name##_at(DESCRIPTOR(image), SAMPLER_BITS(sampler), PADDED(int, c), false);           \
    }
READ_SAMPLED(read_imagef, float4)
READ_SAMPLED(read_imagei, int4)
READ_SAMPLED(read_imageui, uint4)

#define READ_NEAREST(name, type)                                                                     \
    BUILTIN type name(read_only S object, sampler_t state, COORDINATE(float) c) {                    \
        Image image = DESCRIPTOR(object);                                                            \
        uint sampler = SAMPLER_BITS(state);                                                          \
        int3 at = footprint(image, sampler, PADDED(float, c), false).first;                          \
        return name##_at(image, sampler, wrapped(image, sampler, at), true);                         \
    }
READ_NEAREST(read_imagei, int4)
READ_NEAREST(read_imageui, uint4)

// The nearest filter is a single tap of weight one, so the decoding is inlined only once.
BUILTIN float4 read_imagef(read_only S object, sampler_t state, COORDINATE(float) c) {
    Image image = DESCRIPTOR(object);
    uint sampler = SAMPLER_BITS(state);
    bool linear = sampler & CLK_FILTER_LINEAR;
    Footprint area = footprint(image, sampler, PADDED(float, c), linear);
    float4 sum = -0.0f;
    int tap = linear ? (1 << AXES) - 1 : 0;
#pragma nounroll
    do {
        int3 step = (int3)(tap & 1, AXES > 1 ? tap >> 1 & 1 : 0, AXES > 2 ? tap >> 2 : 0);
        float3 share = step != 0 ? area.weight : 1 - area.weight;
        float weight = linear ? share.x * (AXES > 1 ? share.y : 1) * (AXES > 2 ? share.z : 1) : 1;
        float4 pixel = read_imagef_at(image, sampler, wrapped(image, sampler, area.first + step), true);
        {
#pragma OPENCL FP_CONTRACT ON
            sum = pixel * weight + sum;
        }
    } while (linear & (--tap >= 0));
    return sum;
}
#endif

#define WRITE(name, type) WRITE_TO(name, type, write_only) WRITE_TO(name, type, read_write)
#define WRITE_TO(name, type, access)                                                                 \
    BUILTIN void name(access S object, COORDINATE(int) c, type colour) {                             \
        Image image = DESCRIPTOR(object);                                                            \
        if (is_within(image, PADDED(int, c), AXES + LAYERED))                                        \
            store_pixel(image, place(image, PADDED(int, c), false), colour);                         \
    }
WRITE(write_imagef, float4)
WRITE(write_imagei, int4)
WRITE(write_imageui, uint4)

#define HALF_READ(arguments, ...) BUILTIN half4 read_imageh(__VA_ARGS__) { return NARROW(read_imagef arguments); }
HALF_READ((image, c), read_only S image, COORDINATE(int) c)
HALF_READ((image, c), read_write S image, COORDINATE(int) c)
#if TAKES_SAMPLER
HALF_READ((image, sampler, c), read_only S image, sampler_t sampler, COORDINATE(int) c)
HALF_READ((image, sampler, c), read_only S image, sampler_t sampler, COORDINATE(float) c)
#endif
BUILTIN void write_imageh(write_only S image, COORDINATE(int) c, half4 colour) { write_imagef(image, c, WIDE(colour)); }
BUILTIN void write_imageh(read_write S image, COORDINATE(int) c, half4 colour) { write_imagef(image, c, WIDE(colour)); }

#define ANY_ACCESS(type, name, value)                                                                \
    BUILTIN type name(read_only S image) { return value; }                                           \
    BUILTIN type name(write_only S image) { return value; }                                          \
    BUILTIN type name(read_write S image) { return value; }
#define QUERY(type, name, field) ANY_ACCESS(type, name, DESCRIPTOR(image)->field)
QUERY(int, get_image_width, width)
QUERY(int, get_image_channel_order, channel_order)
QUERY(int, get_image_channel_data_type, channel_type)
#if LAYERED
QUERY(size_t, get_image_array_size, array_size)
#endif
#if AXES > 1
QUERY(int, get_image_height, height)
#endif

#if AXES == 2
ANY_ACCESS(int2, get_image_dim, extent(DESCRIPTOR(image)).xy)
#elif AXES == 3
QUERY(int, get_image_depth, depth)
ANY_ACCESS(int4, get_image_dim, (int4)(extent(DESCRIPTOR(image)), 0))
#endif
