// Image reads, writes and queries, for every type, format and sampler, against the specification's formulas.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <string.h>

#include "suite.h"

enum { ITEMS = 96, PIXEL_BYTES = 4096 };

typedef struct {
    const char *name;
    unsigned type;
    int axes;
    bool layered;
    const char *part, *queries;
} Shape;
static const Shape shapes[] = {
    {"image1d_t", CL_MEM_OBJECT_IMAGE1D, 1, false, "x", "1, 1"},
    {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER, 1, false, "x", "1, 1"},
    {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY, 1, true, "xy", "1, get_image_array_size(image)"},
    {"image2d_t", CL_MEM_OBJECT_IMAGE2D, 2, false, "xy", "get_image_dim(image).y, 1"},
    {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, true, "xyzw",
     "get_image_height(image), get_image_array_size(image)"},
    {"image3d_t", CL_MEM_OBJECT_IMAGE3D, 3, false, "xyzw", "get_image_dim(image).y, get_image_depth(image)"},
};

// What each channel holds, in memory order. `i` is all four and `l` the three colours.
typedef struct {
    unsigned code;
    const char *channels;
} Order;
static const Order orders[] = {
    {CL_RGBA, "rgba"}, {CL_R, "r"},       {CL_A, "a"},         {CL_RG, "rg"},       {CL_RA, "ra"},
    {CL_BGRA, "bgra"}, {CL_ARGB, "argb"}, {CL_INTENSITY, "i"}, {CL_LUMINANCE, "l"},
};

typedef struct {
    unsigned code;
    const Type *stored;
    int kind; // FLOAT, INT or UINT
} Channel;
static const Channel channels[] = {
    {CL_UNORM_INT8, &types[UCHAR], FLOAT},   {CL_SNORM_INT8, &types[CHAR], FLOAT},
    {CL_UNORM_INT16, &types[USHORT], FLOAT}, {CL_SNORM_INT16, &types[SHORT], FLOAT},
    {CL_HALF_FLOAT, &half_type, FLOAT},      {CL_FLOAT, &types[FLOAT], FLOAT},
    {CL_SIGNED_INT8, &types[CHAR], INT},     {CL_UNSIGNED_INT8, &types[UCHAR], UINT},
    {CL_SIGNED_INT16, &types[SHORT], INT},   {CL_UNSIGNED_INT16, &types[USHORT], UINT},
    {CL_SIGNED_INT32, &types[INT], INT},     {CL_UNSIGNED_INT32, &types[UINT], UINT},
};

static const Shape *shape;
static const Order *order;
static const Channel *channel;
static _Alignas(128) unsigned char pixels[PIXEL_BYTES];
static _Alignas(128) float coordinates[ITEMS][4];
static _Alignas(128) uint32_t colours[3 * ITEMS][4];
static Picture picture;

static bool takes_sampler(void) { return shape->type != CL_MEM_OBJECT_IMAGE1D_BUFFER; }
static bool is_normalized(void) { return channel->kind == FLOAT && !channel->stored->digits; }

static void write_source(FILE *source) {
    fputs("#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable\n", source);
    for (shape = shapes; shape < shapes + LENGTH(shapes); shape++) {
        for (int i = 0; i < 3; i++) {
            const char *name = shape->name, *part = shape->part;
            const char *type = (const char *[]){"float", "int", "uint"}[i],
                       *letter = (const char *[]){"f", "i", "ui"}[i];
            const char *rest = text("global const float4 *at, global %s4 *c) {\n    size_t i = get_global_id(0);\n"
                                    "    int4 whole = convert_int4(at[i]);\n", type);
            fprintf(source, "kernel void write_%s_%s(write_only %s image, %s", type, name, name, rest);
            fprintf(source, "    write_image%s(image, whole.%s, c[i]);\n}\n", letter, part);
            fprintf(source, "kernel void read_%s_%s(read_only %s image, %s", type, name, name, rest);
            fprintf(source, "    c[i] = read_image%s(image, whole.%s);\n", letter, part);
            fprintf(source,
                    "    int format = get_image_channel_order(image) << 16 | get_image_channel_data_type(image);\n");
            fprintf(source, "    c[%d + i] = as_%s4((int4)(get_image_width(image), %s, format));\n}\n", ITEMS, type,
                    shape->queries);
            if (!takes_sampler())
                continue;
            fprintf(source, "kernel void sample_%s_%s(read_only %s image, sampler_t s, %s", type, name, name, rest);
            fprintf(source, "    c[i] = read_image%s(image, s, at[i].%s);\n", letter, part);
            fprintf(source, "    c[%d + i] = read_image%s(image, s, whole.%s);\n}\n", ITEMS, letter, part);
        }
    }
}

static size_t extent(int element) { return element == shape->axes ? picture.size[2] : picture.size[element]; }
static int elements(void) { return shape->axes + shape->layered; }

static void *pixel_at(const int *at) {
    size_t offset = at[0] * strlen(order->channels) * channel->stored->bits / 8;
    for (int i = 1; i < elements(); i++)
        offset += at[i] * (i == 2 || i == shape->axes ? picture.slice_pitch : picture.row_pitch);
    return pixels + offset;
}

static void make_picture(void) {
    size_t row = 9 * strlen(order->channels) * channel->stored->bits / 8, height = shape->axes > 1 ? 5 : 1;
    size_t slices = shape->axes == 3 || shape->layered ? 3 : 1;
    picture = (Picture){shape->type, order->code, channel->code, {7, height, slices}, row, row * (height + 1), pixels};
    for (size_t i = 0; i < sizeof pixels * 8 / channel->stored->bits; i++)
        set_element(channel->stored, pixels, i,
                    channel->stored->digits ? random_between(-1, 1) : random_value(channel->stored));
}

static bool holds(char content, int component) {
    return content == "rgba"[component] || content == 'i' || (content == 'l' && component < 3);
}

static Value model_pixel(const int *at, int component) {
    bool is_border = false;
    for (int i = 0; i < shape->axes; i++)
        is_border |= at[i] < 0 || at[i] >= (int)extent(i);
    for (size_t i = 0; order->channels[i]; i++) {
        if (holds(order->channels[i], component)) {
            Value value = is_border ? 0 : element(channel->stored, pixel_at(at), i);
            return is_normalized() ? fmaxl(value / greatest(channel->stored), -1) : value;
        }
    }
    return component == 3;
}

static int addressed(int index, int size, unsigned addressing) {
    if (addressing == CL_ADDRESS_REPEAT)
        return (index + size) % size;
    return addressing == CL_ADDRESS_CLAMP ? index : index < 0 ? 0 : index >= size ? size - 1 : index;
}

static Value model_sample(Sampling s, const float *coordinate, int component) {
    bool linear = s.filter == CL_FILTER_LINEAR;
    Value sum = 0;
    for (int tap = 0; tap < (linear ? 1 << shape->axes : 1); tap++) {
        int at[4];
        Value weight = 1;
        at[shape->axes] = addressed(rintf(coordinate[shape->axes]), picture.size[2], CL_ADDRESS_CLAMP_TO_EDGE);
        for (int i = 0; i < shape->axes; i++) {
            Value u = coordinate[i];
            u = s.addressing == CL_ADDRESS_REPEAT ? u - floorl(u) : u;
            u = s.addressing == CL_ADDRESS_MIRRORED_REPEAT ? fabsl(u - 2 * rintl(u / 2)) : u;
            u = u * (s.normalized ? extent(i) : 1) - (linear ? 0.5 : 0);
            weight *= !linear ? 1 : tap >> i & 1 ? u - floorl(u) : 1 - (u - floorl(u));
            at[i] = addressed(floorl(u) + (tap >> i & 1), extent(i), s.addressing);
        }
        sum += weight * model_pixel(at, component);
    }
    return sum;
}

static void compare(const char *action, size_t item, Sampling s, const float *coordinate) {
    for (int component = 0; component < 4; component++) {
        Value got = element(&types[channel->kind], colours[item], component),
              wanted = model_sample(s, coordinate, component);
        bool is_exact = !is_normalized() || wanted == truncl(wanted);
        Value limit = s.filter == CL_FILTER_LINEAR ? 0x1p-21 : is_exact ? 0 : 1.5 * ulp(&types[FLOAT], wanted);
        expect(fabsl(got - wanted) <= limit, "%s %s, %s of %#x, sampler %u %#x %#x, at %g %g %g: %Lg, not %Lg", action,
               shape->name, order->channels, channel->code, s.normalized, s.addressing, s.filter, coordinate[0],
               coordinate[1], coordinate[2], got, wanted);
    }
}

static const char *kernel(const char *action) {
    return text("%s_%s_%s", action, types[channel->kind].name, shape->name);
}

static void check_sampler(Sampling s) {
    // In eighths, so that no coordinate depends on rounding.
    for (size_t i = 0; i < ITEMS; i++)
        for (int j = 0; j < 4; j++)
            coordinates[i][j] = s.normalized && j < shape->axes ? rintl(random_between(-12, 20)) / 8
                                                                : rintl(random_between(-16, 72)) / 8;
    LAUNCH(kernel("sample"), ITEMS, 0, {IMAGE, &picture, 0}, {SAMPLER, &s, 0}, ARRAY(coordinates), ARRAY(colours));
    for (size_t i = 0; i < ITEMS; i++) {
        float *at = coordinates[i];
        compare("sample", i, s, at);
        if (!s.normalized && s.filter == CL_FILTER_NEAREST)
            compare("fetch", ITEMS + i, s, (float[]){truncf(at[0]), truncf(at[1]), truncf(at[2]), 0});
    }
}

// Gives each item a pixel of its own, and returns how many there are.
static size_t visit_pixels(void) {
    size_t count = picture.size[0] * picture.size[1] * picture.size[2];
    memset(coordinates, 0, sizeof coordinates);
    for (size_t i = 0; i < ITEMS; i++)
        for (size_t j = 0, rest = i; j < (size_t)elements(); rest /= extent(j++))
            coordinates[i][j] = rest % extent(j);
    return count < ITEMS ? count : ITEMS;
}

static void check_reads(void) {
    size_t count = visit_pixels();
    LAUNCH(kernel("read"), count, 0, {IMAGE, &picture, 0}, ARRAY(coordinates), ARRAY(colours));
    for (size_t i = 0; i < count; i++)
        compare("read", i, (Sampling){false, CL_ADDRESS_NONE, CL_FILTER_NEAREST}, coordinates[i]);
    uint32_t answers[] = {picture.size[0], picture.size[1], picture.size[2], order->code << 16 | channel->code};
    expect(memcmp(colours[ITEMS], answers, sizeof answers) == 0, "%s: a query is wrong", shape->name);

    for (unsigned normalized = 0; takes_sampler() && normalized < 2; normalized++)
        for (unsigned mode = CL_ADDRESS_CLAMP_TO_EDGE;
             mode <= (normalized ? CL_ADDRESS_MIRRORED_REPEAT : CL_ADDRESS_CLAMP); mode++)
            for (unsigned filter = CL_FILTER_NEAREST;
                 filter <= (channel->kind == FLOAT ? CL_FILTER_LINEAR : CL_FILTER_NEAREST); filter++)
                check_sampler((Sampling){normalized, mode, filter});
}

static Value model_stored(Value value) {
    const Type *stored = channel->stored;
    if (stored->digits)
        return round_to_real(stored, value, rintl);
    if (is_normalized())
        value = isnan(value) ? 0 : rintf((float)fmaxl(value, -1) * (float)greatest(stored));
    return fminl(fmaxl(value, least(stored)), greatest(stored));
}

static void check_writes(void) {
    const Type *kind = &types[channel->kind];
    size_t count = visit_pixels();
    for (size_t i = 0; i < 4 * count; i++)
        set_element(kind, colours, i,
                    i == 4 && is_normalized() ? NAN
                    : kind->digits            ? random_between(-1.2, 1.2)
                                              : random_value(kind));
    unsigned char wanted[PIXEL_BYTES];
    memcpy(wanted, pixels, sizeof pixels);
    for (size_t i = 0; i < count; i++) {
        unsigned char *pixel = pixel_at((int[]){coordinates[i][0], coordinates[i][1], coordinates[i][2]});
        for (size_t j = 0; order->channels[j]; j++) {
            int component = 0;
            while (!holds(order->channels[j], component))
                component++;
            set_element(channel->stored, wanted + (pixel - pixels), j,
                        model_stored(element(kind, colours[i], component)));
        }
    }
    LAUNCH(kernel("write"), count, 0, {IMAGE, &picture, 0}, ARRAY(coordinates), ARRAY(colours));
    expect(memcmp(pixels, wanted, sizeof pixels) == 0, "write %s, %s of %#x", shape->name, order->channels,
           channel->code);
}

static bool is_valid_format(void) {
    if (order->code == CL_BGRA || order->code == CL_ARGB)
        return channel->stored->bits == 8;
    return channel->kind == FLOAT || (order->code != CL_INTENSITY && order->code != CL_LUMINANCE);
}

static void check(void) {
    for (shape = shapes; shape < shapes + LENGTH(shapes); shape++) {
        for (order = orders; order < orders + LENGTH(orders); order++) {
            for (channel = channels; channel < channels + LENGTH(channels); channel++) {
                if (is_valid_format()) {
                    make_picture();
                    check_reads();
                    check_writes();
                }
            }
        }
    }
}

const Suite image_suite = {"image", write_source, check};
