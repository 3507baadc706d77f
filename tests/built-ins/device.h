// The little of OpenCL that the suites need. Any failure ends the program.
#pragma once

#include <stddef.h>

// An argument in host memory. A buffer is used in place, and holds the results after `launch`.
typedef struct {
    enum { BUFFER, VALUE, IMAGE, SAMPLER } kind;
    void *data;
    size_t size;
} Argument;

// What an IMAGE argument points to. `size` is the width, the height and the depth or layer count.
typedef struct {
    unsigned type, order, channel_type;
    size_t size[3], row_pitch, slice_pitch;
    unsigned char *pixels;
} Picture;

// What a SAMPLER argument points to.
typedef struct {
    unsigned normalized, addressing, filter;
} Sampling;

void build_program(const char *source, const char *options);

// A `local_size` of zero leaves the choice to the runtime.
void launch(const char *kernel, size_t global_size, size_t local_size, const Argument *arguments, size_t count);

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define ARRAY(array) {BUFFER, array, sizeof array}
#define LAUNCH(kernel, global_size, local_size, ...)                                                 \
    launch(kernel, global_size, local_size, (Argument[]){__VA_ARGS__}, LENGTH(((Argument[]){__VA_ARGS__})))
