// Comes before every source file. `S` is the module's scalar type and `N` the current vector width.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
// Much here relies on each operation's rounding. `madd` marks what may be fused.
#pragma OPENCL FP_CONTRACT OFF

#include "include/primitives.h"

#define BUILTIN __attribute__((overloadable))
#define HELPER static __attribute__((overloadable, always_inline))
#define RARELY(condition) __builtin_expect(condition, 0)

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define APPLY(macro, ...) macro(__VA_ARGS__)

//                   signed unsigned bits digits is_signed is_real least      greatest
#define FACTS_char   char,  uchar,   8,   7,     1,        0,      CHAR_MIN,  CHAR_MAX
#define FACTS_uchar  char,  uchar,   8,   8,     0,        0,      0,         UCHAR_MAX
#define FACTS_short  short, ushort,  16,  15,    1,        0,      SHRT_MIN,  SHRT_MAX
#define FACTS_ushort short, ushort,  16,  16,    0,        0,      0,         USHRT_MAX
#define FACTS_int    int,   uint,    32,  31,    1,        0,      INT_MIN,   INT_MAX
#define FACTS_uint   int,   uint,    32,  32,    0,        0,      0,         UINT_MAX
#define FACTS_long   long,  ulong,   64,  63,    1,        0,      LONG_MIN,  LONG_MAX
#define FACTS_ulong  long,  ulong,   64,  64,    0,        0,      0,         ULONG_MAX
#define FACTS_half   short, ushort,  16,  11,    1,        1,      -HALF_MAX, HALF_MAX
#define FACTS_float  int,   uint,    32,  24,    1,        1,      -FLT_MAX,  FLT_MAX
#define FACTS_double long,  ulong,   64,  53,    1,        1,      -DBL_MAX,  DBL_MAX
#define COLUMN_0(a, ...) a
#define COLUMN_1(a, b, ...) b
#define COLUMN_2(a, b, c, ...) c
#define COLUMN_3(a, b, c, d, ...) d
#define COLUMN_4(a, b, c, d, e, ...) e
#define COLUMN_5(a, b, c, d, e, f, ...) f
#define COLUMN_6(a, b, c, d, e, f, g, h) g
#define COLUMN_7(a, b, c, d, e, f, g, h) h
#define FACT(column, type) APPLY(COLUMN_##column, JOIN(FACTS_, type))
#define SIGNED(type) FACT(0, type)
#define UNSIGNED(type) FACT(1, type)
#define BITS(type) FACT(2, type)
#define DIGITS(type) FACT(3, type)
#define IS_SIGNED(type) FACT(4, type)
#define IS_REAL(type) FACT(5, type)
#define LEAST(type) FACT(6, type)
#define GREATEST(type) FACT(7, type)

// A type or a function's name at the current width: `VECTOR(int)` is `int`, `int2` and so on.
#define VECTOR(name) JOIN(name, JOIN(SUFFIX_, N))
#define SUFFIX_1
#define SUFFIX_2 2
#define SUFFIX_3 3
#define SUFFIX_4 4
#define SUFFIX_8 8
#define SUFFIX_16 16

// The current type, and the integers of its size.
#define T VECTOR(S)
#define I VECTOR(SIGNED(S))
#define U VECTOR(UNSIGNED(S))

#define AS(type, x) __builtin_astype(x, type)

// C's cast, element by element.
#define CAST(type, x) JOIN(CAST_, N)(x, type)
#define CAST_1(x, type) ((type)(x))
#define CAST_2 __builtin_convertvector
#define CAST_3 __builtin_convertvector
#define CAST_4 __builtin_convertvector
#define CAST_8 __builtin_convertvector
#define CAST_16 __builtin_convertvector

// A comparison's result, resized to choose between elements of another type.
#define MASK_FOR(type, condition) CAST(VECTOR(SIGNED(type)), condition)

// `each(.s0) glue each(.s1) ...` over the current width. A scalar's selector is empty.
#define ELEMENTS(each, ...) JOIN(ELEMENTS_, N)(each, __VA_ARGS__)
#define ELEMENTS_1(f, ...) f()
#define ELEMENTS_2(f, ...) f(.s0) __VA_ARGS__ f(.s1)
#define ELEMENTS_3(f, ...) ELEMENTS_2(f, __VA_ARGS__) __VA_ARGS__ f(.s2)
#define ELEMENTS_4(f, ...) ELEMENTS_3(f, __VA_ARGS__) __VA_ARGS__ f(.s3)
#define ELEMENTS_8(f, ...)                                                                           \
    ELEMENTS_4(f, __VA_ARGS__) __VA_ARGS__ f(.s4) __VA_ARGS__ f(.s5) __VA_ARGS__ f(.s6) __VA_ARGS__ f(.s7)
#define ELEMENTS_16(f, ...)                                                                          \
    ELEMENTS_8(f, __VA_ARGS__) __VA_ARGS__ f(.s8) __VA_ARGS__ f(.s9) __VA_ARGS__ f(.sa) __VA_ARGS__  \
    f(.sb) __VA_ARGS__ f(.sc) __VA_ARGS__ f(.sd) __VA_ARGS__ f(.se) __VA_ARGS__ f(.sf)
#define COMMA ,

// The work-items in this work-group.
BUILTIN uint __clbake_group_size(void);

// A function on whole vectors, which the kernel compiler neither inlines nor widens. A second call with
// the same arguments must change nothing.
#define APART(name) __attribute__((overloadable, noinline)) __clbake_apart_##name

#define ABS __builtin_elementwise_abs
// For integers only: on reals these become library calls on some ISAs.
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max

#define EACH_WRITABLE_SPACE(define) define(global) define(local) define(private) define(ANYWHERE)
#define EACH_READABLE_SPACE(define) EACH_WRITABLE_SPACE(define) define(constant)
