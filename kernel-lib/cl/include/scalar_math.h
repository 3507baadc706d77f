// What the heavy maths functions share. They are written for scalars, and `expand.h` does the rest.

#include "include/expand.h"

#if N == 1
#include "include/real.h"

#include "include/coefficients.h"
#include "include/exact.h"

// Adding this rounds a small value to an integer, and leaves that integer in the sum's low bits.
#define ROUNDER ((S)1.5 * ALL_INTEGERS)
#endif
