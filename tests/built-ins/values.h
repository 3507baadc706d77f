// OpenCL's scalar types, and test inputs for them. A Value holds any of them exactly.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef long double Value;

typedef struct {
    const char *name;
    int bits;
    bool is_signed;
    // For a real type, its significant bits and the exponent of its least normal number. Else zeros.
    int digits, least_exponent;
} Type;

enum { CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG, FLOAT, DOUBLE, TYPE_COUNT };
extern const Type types[TYPE_COUNT], half_type;

const Type *integer_type(int bits, bool is_signed);
Value least(const Type *type);
Value greatest(const Type *type);

uint64_t bits_of(const Type *type, Value value);
Value from_bits(const Type *type, uint64_t bits);
Value element(const Type *type, const void *array, size_t index);
void set_element(const Type *type, void *array, size_t index, Value value);

// One of rintl, truncl, ceill and floorl.
typedef Value (*Rounding)(Value);
Value round_to_real(const Type *type, Value value, Rounding rounding);
Value ulp(const Type *type, Value value);

uint64_t random_bits(void);
Value random_between(Value low, Value high);
Value random_value(const Type *type);

// The values where functions change their behaviour. Returns how many it wrote.
enum { MAX_EDGES = 128 };
size_t edge_values(const Type *type, Value *edges);

// Memory aligned for any OpenCL type.
void *allocate(size_t size);
