// Comes before every source file. `S` is the module's scalar type and `N` the current vector width.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#include "include/primitives.h"

#define BUILTIN __attribute__((overloadable))
#define HELPER static __attribute__((overloadable, always_inline))
#define RARELY(condition) __builtin_expect(condition, 0)

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
