// The convert_ functions whose result is an `S`.
// Types: char uchar short ushort int uint long ulong float double
// Widths: all

#include "include/directed.h"

#define CONVERT(suffix) JOIN(JOIN(convert_, T), suffix)
#define SOURCE VECTOR(FROM)
// 2^DIGITS: one more than an integer type's greatest value, and exact in any real type.
#define LIMIT(integer) (2.0 * (1UL << (DIGITS(integer) - 1)))

#define FROM char
#include "include/convert_from.h"
#define FROM uchar
#include "include/convert_from.h"
#define FROM short
#include "include/convert_from.h"
#define FROM ushort
#include "include/convert_from.h"
#define FROM int
#include "include/convert_from.h"
#define FROM uint
#include "include/convert_from.h"
#define FROM long
#include "include/convert_from.h"
#define FROM ulong
#include "include/convert_from.h"
#define FROM float
#include "include/convert_from.h"
#define FROM double
#include "include/convert_from.h"
