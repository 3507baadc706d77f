// A suite writes its kernels' source, and later checks them against models on the host.
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "device.h"
#include "values.h"

typedef struct {
    const char *name;
    void (*write_source)(FILE *source);
    void (*check)(void);
} Suite;

extern const Suite math_suite, integer_suite, conversion_suite, geometry_suite, memory_suite, image_suite;
extern const Suite version3_suite;

// The vector width under test, the suffix that it gives a type, and the inputs for each function.
extern int width;
extern const char *suffix;
extern size_t samples;
// Of the element-wise functions, only one in so many is baked and checked.
extern int stride;
// Whether the program is built with -cl-denorms-are-zero.
extern bool may_flush;

// Counts a check, and reports it if it failed.
__attribute__((format(printf, 2, 3))) bool expect(bool passed, const char *format, ...);

// A formatted string that lives until the program ends.
__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);
