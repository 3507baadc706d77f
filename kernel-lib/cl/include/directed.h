// Directed rounding, as a correction to rounding to nearest.
#pragma once

// Each takes the nearest value's bits as a signed integer, and masks that say whether that value is
// above or below the exact one. Neighbouring reals of one sign have neighbouring bits.
#define ONE_IF(bits, mask) ((mask) ? (__typeof__(bits))1 : (__typeof__(bits))0)
#define IS_NEGATIVE(bits) (bits < (__typeof__(bits))0)
#define CORRECT_rtz(bits, above, below) (bits - ONE_IF(bits, IS_NEGATIVE(bits) ? below : above))
#define CORRECT_rtp(bits, above, below) (IS_NEGATIVE(bits) ? bits - ONE_IF(bits, below) : bits + ONE_IF(bits, below))
#define CORRECT_rtn(bits, above, below) (IS_NEGATIVE(bits) ? bits + ONE_IF(bits, above) : bits - ONE_IF(bits, above))

#define EACH_DIRECTION(define) define(_rtz) define(_rtp) define(_rtn)
