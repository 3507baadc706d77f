// Pixels in memory. An image's format is the same for all work-items, so branching on it is cheap.
#pragma once

#undef N
#define N 4
#include "include/half_bits.h"

// The runtime's `abi::Image`.
typedef struct {
    global uchar *data;
    size_t row_pitch, slice_pitch;
    uint width, height, depth, array_size;
    uint channel_order, channel_type, pixel_bytes;
} Descriptor;
typedef const global Descriptor *Image;

// Memory that the application lends need not be aligned for a whole pixel.
typedef ushort __attribute__((aligned(1))) Bytes2;
typedef uint __attribute__((aligned(1))) Bytes4;
typedef uint2 __attribute__((aligned(1))) Bytes8;
typedef uint4 __attribute__((aligned(1))) Bytes16;

// Where a pixel lies. `is_scattered` is a constant: whether neighbouring work-items are unlikely to
// be known to touch neighbouring pixels.
typedef struct {
    Image image;
    int x, row, slice;
    bool is_scattered;
} Place;

// With a constant `size`, the vectoriser sees a run of pixels in a shared row as one load, and a
// scattered access as a gather with 32-bit indices. Pitches are multiples of the pixel's size.
HELPER global uchar *address(Place p, uint size) {
    uint row_pitch = p.image->row_pitch, slice_pitch = p.image->slice_pitch;
    if (!p.is_scattered)
        return p.image->data + (p.row * row_pitch + p.slice * slice_pitch) + (ptrdiff_t)p.x * size;
    uint index = p.x + p.row * (row_pitch / size) + p.slice * (slice_pitch / size);
    return size == 1 ? p.image->data + index : p.image->data + (ptrdiff_t)(int)index * size;
}
#define AT(type, p) (*(global type *)address(p, sizeof(type)))

HELPER bool has_format(Image image, uint order, uint type) {
    return (image->channel_order == order) & (image->channel_type == type);
}

#define TYPE_BIT(type) (1u << ((type) - CLK_SNORM_INT8))
HELPER bool has_type_in(Image image, uint types) { return types >> (image->channel_type - CLK_SNORM_INT8) & 1; }

HELPER uint channel_bits(Image image) {
    uint bytes =
        TYPE_BIT(CLK_SNORM_INT8) | TYPE_BIT(CLK_UNORM_INT8) | TYPE_BIT(CLK_SIGNED_INT8) | TYPE_BIT(CLK_UNSIGNED_INT8);
    uint words = TYPE_BIT(CLK_SIGNED_INT32) | TYPE_BIT(CLK_UNSIGNED_INT32) | TYPE_BIT(CLK_FLOAT);
    return has_type_in(image, bytes) ? 8 : has_type_in(image, words) ? 32 : 16;
}

HELPER bool is_snorm(Image image) { return has_type_in(image, TYPE_BIT(CLK_SNORM_INT8) | TYPE_BIT(CLK_SNORM_INT16)); }
// The format decides this and not the function, since SPIR-V has one function for both.
HELPER bool is_signed_integer(Image image) {
    return has_type_in(image, TYPE_BIT(CLK_SIGNED_INT8) | TYPE_BIT(CLK_SIGNED_INT16) | TYPE_BIT(CLK_SIGNED_INT32));
}
HELPER uint greatest_unsigned(Image image) { return UINT_MAX >> (32 - channel_bits(image)); }
HELPER int greatest_signed(Image image) { return greatest_unsigned(image) >> 1; }

HELPER int4 sign_extended(Image image, uint4 channels) {
    uint spare = 32 - channel_bits(image);
    return as_int4(channels << spare) >> spare;
}

HELPER uint4 unpack_bytes(uint word) { return (uint4)word >> (uint4)(0, 8, 16, 24) & 0xff; }
HELPER uint pack_bytes(uint4 bytes) { return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24; }

// A pixel's channels in memory order, zero-extended. Those that it lacks are zero.
HELPER uint4 load_channels(Image image, Place p) {
    uint bytes = image->pixel_bytes, bits = channel_bits(image);
    if (bytes == 16)
        return AT(Bytes16, p);
    uint2 words = 0;
    if (bytes == 4)
        words.x = AT(Bytes4, p);
    else if (bytes == 8)
        words = AT(Bytes8, p);
    else if (bytes == 2)
        words.x = AT(Bytes2, p);
    else
        words.x = AT(uchar, p);
    if (bits == 8)
        return unpack_bytes(words.x);
    return bits == 16 ? words.xxyy >> (uint4)(0, 16, 0, 16) & 0xffff : (uint4)(words, 0, 0);
}

// The channels are in memory order, and each fits its bits.
HELPER void store_channels(Image image, Place p, uint4 channels) {
    uint bytes = image->pixel_bytes, bits = channel_bits(image);
    uint2 words = channels.xy;
    if (bits == 8)
        words.x = pack_bytes(channels);
    else if (bits == 16)
        words = channels.xz | channels.yw << 16;
    if (bytes == 4)
        AT(Bytes4, p) = words.x;
    else if (bytes == 16)
        AT(Bytes16, p) = channels;
    else if (bytes == 8)
        AT(Bytes8, p) = words;
    else if (bytes == 2)
        AT(Bytes2, p) = words.x;
    else
        AT(uchar, p) = words.x;
}

// From memory order to red, green, blue and alpha. `one` is the bits of an opaque alpha.
HELPER uint4 to_colour(Image image, uint4 c, uint one) {
    switch (image->channel_order) {
    case CLK_R:
    case CLK_RG: return (uint4)(c.xyz, one);
    case CLK_A: return c.yzwx;
    case CLK_RA: return c.xzwy;
    case CLK_BGRA: return c.zyxw;
    case CLK_ARGB: return c.yzwx;
    case CLK_INTENSITY: return c.xxxx;
    case CLK_LUMINANCE: return (uint4)(c.xxx, one);
    default: return c;
    }
}

HELPER uint4 to_memory_order(Image image, uint4 colour) {
    switch (image->channel_order) {
    case CLK_A:
    case CLK_ARGB: return colour.wxyz;
    case CLK_RA: return colour.xwyz;
    case CLK_BGRA: return colour.zyxw;
    default: return colour;
    }
}

// A pixel that is not `inside` reads as the border: zeros in all the channels that the format has.
HELPER int4 load_signed(Image image, Place p, bool inside) {
    uint4 channels = load_channels(image, p), colour = to_colour(image, inside ? channels : 0, 1);
    return is_signed_integer(image) ? sign_extended(image, colour) : as_int4(colour);
}

HELPER uint4 load_unsigned(Image image, Place p, bool inside) { return as_uint4(load_signed(image, p, inside)); }

HELPER float4 load_float(Image image, Place p, bool inside) {
    uint keep = inside ? UINT_MAX : 0;
    if (has_format(image, CLK_RGBA, CLK_UNORM_INT8))
        return CAST(float4, as_int4(unpack_bytes(AT(Bytes4, p) & keep))) * (1.0f / 255);
    if (has_format(image, CLK_R, CLK_FLOAT))
        return (float4)(as_float(AT(Bytes4, p) & keep), 0, 0, 1);
    if (has_format(image, CLK_RGBA, CLK_FLOAT))
        return as_float4(AT(Bytes16, p) & keep);
    if (has_format(image, CLK_R, CLK_UNORM_INT8))
        return (float4)((int)(AT(uchar, p) & keep) * (1.0f / 255), 0, 0, 1);

    uint4 channels = load_channels(image, p) & keep;
    float4 values = as_float4(channels);
    if (image->channel_type == CLK_HALF_FLOAT) {
        values = float_from_half(CAST(ushort4, channels));
    } else if (is_snorm(image)) {
        values = CAST(float4, sign_extended(image, channels)) * (1.0f / greatest_signed(image));
        values = values < -1 ? -1 : values;
    } else if (image->channel_type != CLK_FLOAT) {
        values = CAST(float4, as_int4(channels)) * (1.0f / greatest_unsigned(image));
    }
    return as_float4(to_colour(image, as_uint4(values), as_uint(1.0f)));
}

// The two's complement of rint(x * scale), with x held from `least` to one and a NaN taken as zero.
HELPER uint4 quantised(float4 x, float least, float scale) {
    x = least == 0 ? x : x == x ? x : 0;
    x = x > least ? x : least;
    return as_uint4((x < 1 ? x : 1) * scale + 0x1.8p23f) - as_uint(0x1.8p23f);
}

HELPER void store_pixel(Image image, Place p, float4 colour) {
    if (has_format(image, CLK_RGBA, CLK_UNORM_INT8)) {
        AT(Bytes4, p) = pack_bytes(quantised(colour, 0, 255));
    } else if (has_format(image, CLK_R, CLK_FLOAT)) {
        AT(Bytes4, p) = as_uint(colour.x);
    } else if (has_format(image, CLK_RGBA, CLK_FLOAT)) {
        AT(Bytes16, p) = as_uint4(colour);
    } else {
        uint4 channels = to_memory_order(image, as_uint4(colour));
        if (image->channel_type == CLK_HALF_FLOAT) {
            channels = CAST(uint4, nearest_half(as_float4(channels)));
        } else if (image->channel_type != CLK_FLOAT) {
            float scale = is_snorm(image) ? greatest_signed(image) : greatest_unsigned(image);
            channels = quantised(as_float4(channels), is_snorm(image) ? -1 : 0, scale) & greatest_unsigned(image);
        }
        store_channels(image, p, channels);
    }
}

HELPER void store_pixel(Image image, Place p, uint4 colour) {
    if (is_signed_integer(image)) {
        int4 held = MIN(MAX(as_int4(colour), (int4)~greatest_signed(image)), (int4)greatest_signed(image));
        colour = as_uint4(held) & greatest_unsigned(image);
    }
    store_channels(image, p, MIN(to_memory_order(image, colour), (uint4)greatest_unsigned(image)));
}

HELPER void store_pixel(Image image, Place p, int4 colour) { store_pixel(image, p, as_uint4(colour)); }
