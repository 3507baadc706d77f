// Checks functions that work on each element alone, on every pair of edge values and random inputs.
#pragma once

#include "suite.h"

typedef struct Case Case;
typedef Value (*Model)(const Case *c, Value x, Value y, Value z);

struct Case {
    // OpenCL C in x, y and z. `real` and `integer` are variables for second results, `spare` points
    // to one in global memory, `scalar` is x's element type, and `bits` has room for a vector of halves.
    const char *expression;
    const Type *result, *arguments[3];
    Model model;
    // The error allowed, in ULP. At zero the result must be the model's, correctly rounded.
    double limit;
    Rounding rounding;
};

// A model returns this where the specification allows any result.
#define UNDEFINED 0x1.badp+16000L
// This where it allows all but a NaN.
#define ANY_NUMBER 0x1.badp+16002L
// And this where it allows a zero of either sign.
#define ANY_ZERO 0x1.badp-16000L

#define MODEL(name, ...)                                                                             \
    static Value name(const Case *c, Value x, Value y, Value z) {                                    \
        (void)c, (void)x, (void)y, (void)z;                                                          \
        return __VA_ARGS__;                                                                          \
    }

void add_case(Case c);
void write_cases(FILE *source);
void check_cases(void);

// The value of a comparison: 1 for scalars, and -1 for vectors.
static inline Value truth(bool holds) { return !holds ? 0 : width == 1 ? 1 : -1; }
