/* Images and samplers, from the host's side. */

#include "check.h"

#include <math.h>

static const cl_image_format BYTES = {CL_RGBA, CL_UNSIGNED_INT8};
static const size_t ZERO[3];

static cl_mem image(cl_mem_flags flags, cl_image_format format, cl_image_desc description, void *host) {
    return clCreateImage(context, flags, &format, &description, host, &error);
}

static cl_image_desc plane(size_t width, size_t height) {
    return (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, width, height};
}

CASE(creation_tells_its_faults_apart) {
    char host[256];
    size_t widest = INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    cl_image_desc narrow_pitch = plane(4, 4), in_buffer = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 65};
    narrow_pitch.image_row_pitch = 12, in_buffer.buffer = wrap(host, 256);
    REFUSED(CL_INVALID_IMAGE_SIZE, image(0, BYTES, plane(widest + 1, 1), NULL));
    REFUSED(CL_INVALID_IMAGE_SIZE, image(0, BYTES, in_buffer, NULL));
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, image(0, BYTES, plane(4, 0), NULL));
    REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, image(CL_MEM_USE_HOST_PTR, BYTES, narrow_pitch, host));
    REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, image(0, (cl_image_format){CL_BGRA, CL_FLOAT}, plane(4, 4), NULL));
    REFUSED(CL_IMAGE_FORMAT_NOT_SUPPORTED, image(0, (cl_image_format){CL_RGB, CL_UNORM_SHORT_565}, plane(4, 4), NULL));
    REFUSED(CL_INVALID_HOST_PTR, image(0, BYTES, plane(4, 4), host));
    REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage3D(context, 0, &BYTES, 4, 4, 1, 0, 0, NULL, &error));
    REFUSED(CL_INVALID_VALUE, clCreateSampler(context, CL_TRUE, CL_FILTER_LINEAR, CL_FILTER_LINEAR, &error));
}

/* Each type's size in the API's coordinates, and how its pixels lie in `HOST_BYTES` of padded memory. */
enum { ROW = 40, SLICE = 6 * ROW, HOST_BYTES = 5 * SLICE };
static const struct { cl_image_desc description; size_t size[3], strides[3]; } TYPES[] = {
    {{CL_MEM_OBJECT_IMAGE1D, 7}, {7, 1, 1}, {4}},
    {{CL_MEM_OBJECT_IMAGE1D_ARRAY, 7, 0, 0, 5, ROW, SLICE}, {7, 5, 1}, {4, SLICE}},
    {{CL_MEM_OBJECT_IMAGE2D, 7, 5, 0, 0, ROW}, {7, 5, 1}, {4, ROW}},
    {{CL_MEM_OBJECT_IMAGE2D_ARRAY, 7, 5, 0, 3, ROW, SLICE}, {7, 5, 3}, {4, ROW, SLICE}},
    {{CL_MEM_OBJECT_IMAGE3D, 7, 5, 3, 0, ROW, SLICE}, {7, 5, 3}, {4, ROW, SLICE}},
};

CASE(regions_of_every_type_are_read_written_copied_and_mapped) {
    for (int round = 0; round < 500; round++) {
        __auto_type type = &TYPES[round % COUNT(TYPES)];
        unsigned char *host = random_bytes(HOST_BYTES), packed[HOST_BYTES], read[HOST_BYTES], *next = packed;
        cl_mem source = MADE(image(round % 2 ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, BYTES, type->description, host));
        cl_mem target = MADE(image(CL_MEM_COPY_HOST_PTR, BYTES, type->description, host));
        size_t origin[3], region[3], first = 0, row, slice;
        for (int dim = 0; dim < 3; dim++) {
            origin[dim] = below(type->size[dim]), region[dim] = 1 + below(type->size[dim] - origin[dim]);
            first += origin[dim] * type->strides[dim];
        }
        for (size_t z = 0; z < region[2]; z++)
            for (size_t y = 0; y < region[1]; y++)
                next = mempcpy(next, host + first + y * type->strides[1] + z * type->strides[2], 4 * region[0]);

        cl_mem buffer = MADE(clCreateBuffer(context, 0, HOST_BYTES, NULL, &error));
        if (round % 3 == 0) {
            OK(clEnqueueCopyImage(queue, source, target, origin, ZERO, region, NO_EVENTS));
        } else if (round % 3 == 1) {
            OK(clEnqueueCopyImageToBuffer(queue, source, buffer, origin, region, 5, NO_EVENTS));
            OK(clEnqueueCopyBufferToImage(queue, buffer, target, 5, ZERO, region, NO_EVENTS));
        } else {
            OK(clEnqueueWriteImage(queue, target, CL_FALSE, ZERO, region, type->description.image_row_pitch,
                                   type->description.image_slice_pitch, host + first, NO_EVENTS));
        }
        OK(clEnqueueReadImage(queue, target, CL_TRUE, ZERO, region, 0, 0, read, NO_EVENTS));
        CHECK(!memcmp(read, packed, next - packed));

        char *mapped = MADE(clEnqueueMapImage(queue, source, CL_TRUE, CL_MAP_READ, origin, region, &row, &slice, NO_EVENTS, &error));
        size_t second_stride = type->description.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? slice : row;
        CHECK(!memcmp(mapped + 4 * (region[0] - 1) + (region[1] - 1) * second_stride + (region[2] - 1) * slice, next - 4, 4));
        region[round % 3] = type->size[round % 3] + 1;
        EQUAL(CL_INVALID_VALUE, clEnqueueReadImage(queue, source, CL_TRUE, ZERO, region, 0, 0, read, NO_EVENTS));
    }
}

CASE(a_fill_converts_as_a_kernel_does_in_every_format) {
    cl_image_format formats[200];
    cl_uint count;
    cl_kernel paint = new_kernel("paint");
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE1D, 200, formats, &count));
    CHECK(count >= 60);
    for (cl_uint round = 0; round < count * 100; round++) {
        cl_image_format format = formats[round % count];
        cl_uint type = format.image_channel_data_type, filled[4] = {0}, painted[4] = {0};
        int kind = type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32 ? 0 : type < CL_UNSIGNED_INT8 ? 1 : 2;
        union { cl_uint4 bits; float real[4]; } colour;
        for (int i = 0; i < 4; i++) {
            colour.bits.s[i] = (int)(below(1 << 30) << 2) >> below(32);
            if (kind == 0)
                colour.real[i] = ldexpf((int)below(8192) - 4096, type == CL_HALF_FLOAT ? 8 - (int)below(48) : -11);
        }
        cl_image_desc pixel = {CL_MEM_OBJECT_IMAGE1D, 1};
        OK(clEnqueueFillImage(queue, MADE(image(CL_MEM_USE_HOST_PTR, format, pixel, filled)), &colour, ZERO, SIZES(1, 1, 1), NO_EVENTS));
        ARG(paint, 0, MADE(image(CL_MEM_USE_HOST_PTR, format, pixel, painted)));
        OK(clSetKernelArg(paint, 1, sizeof colour, &colour));
        ARG(paint, 2, kind);
        OK(launch(queue, paint, 1));
        OK(clFinish(queue));
        for (int i = 0; i < 4; i++)
            EQUAL(painted[i], filled[i]);
    }
}

CASE(kernels_get_pitches_and_sampler_modes) {
    float pixels[] = {1, 2, -1, 3, 4, -1}, colour[4];
    cl_image_format format = {CL_R, CL_FLOAT};
    cl_kernel sample = new_kernel("sample"), layer = new_kernel("layer");
    cl_sampler_properties modes[] = {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    ARG(sample, 0, MADE(clCreateImage2D(context, CL_MEM_USE_HOST_PTR, &format, 2, 2, 12, pixels, &error)));
    ARG(sample, 1, MADE(clCreateSamplerWithProperties(context, modes, &error)));
    OK(clSetKernelArg(sample, 2, 8, (float[]){1.5f, -0.25f}));
    ARG(sample, 3, wrap(colour, sizeof colour));
    OK(launch(queue, sample, 1));
    OK(clFinish(queue));
    CHECK(colour[0] == 3.5f);

    unsigned char *host = random_bytes(HOST_BYTES);
    cl_uint channels[4];
    cl_mem lines = MADE(image(CL_MEM_USE_HOST_PTR, BYTES, TYPES[1].description, host));
    ARG(layer, 0, lines);
    OK(clSetKernelArg(layer, 1, 8, (int[]){2, 3}));
    ARG(layer, 2, wrap(channels, sizeof channels));
    OK(launch(queue, layer, 1));
    OK(clFinish(queue));
    EQUAL(host[3 * SLICE + 2 * 4 + 1], channels[1]);

    cl_mem buffer = wrap(host, 4), write_only = MADE(image(CL_MEM_WRITE_ONLY, BYTES, plane(1, 1), NULL));
    EQUAL(CL_INVALID_ARG_VALUE, clSetKernelArg(sample, 0, sizeof lines, &lines));
    EQUAL(CL_INVALID_ARG_VALUE, clSetKernelArg(sample, 0, sizeof lines, &write_only));
    EQUAL(CL_INVALID_MEM_OBJECT, clSetKernelArg(sample, 0, sizeof buffer, &buffer));
    EQUAL(CL_INVALID_SAMPLER, clSetKernelArg(sample, 1, sizeof buffer, &buffer));
    EQUAL(CL_INVALID_SAMPLER, clSetKernelArg(sample, 1, sizeof(cl_sampler), NULL));
    EQUAL(CL_INVALID_SAMPLER, clSetKernelArg(sample, 1, sizeof(cl_sampler), &(cl_sampler){NULL}));
}
