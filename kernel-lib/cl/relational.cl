// Relational functions.
// Types: char uchar short ushort int uint long ulong half float double
// Widths: all

BUILTIN T select(T a, T b, I c) { return c ? b : a; }
BUILTIN T select(T a, T b, U c) { return AS(I, c) ? b : a; }
BUILTIN T bitselect(T a, T b, T c) { return AS(T, (U)(AS(U, a) ^ ((AS(U, a) ^ AS(U, b)) & AS(U, c)))); }

#if IS_REAL(S) && BITS(S) > 16
#include "include/real.h"

#undef TRUTH
#if N == 1
#define TRUTH int
#else
#define TRUTH I
#endif

BUILTIN TRUTH isequal(T x, T y) { return x == y; }
BUILTIN TRUTH isnotequal(T x, T y) { return x != y; }
BUILTIN TRUTH isgreater(T x, T y) { return x > y; }
BUILTIN TRUTH isgreaterequal(T x, T y) { return x >= y; }
BUILTIN TRUTH isless(T x, T y) { return x < y; }
BUILTIN TRUTH islessequal(T x, T y) { return x <= y; }
BUILTIN TRUTH islessgreater(T x, T y) { return (x < y) | (x > y); }
BUILTIN TRUTH isordered(T x, T y) { return (x == x) & (y == y); }
BUILTIN TRUTH isunordered(T x, T y) { return (x != x) | (y != y); }
BUILTIN TRUTH isfinite(T x) { return ABS(x) < INF; }
BUILTIN TRUTH isinf(T x) { return ABS(x) == INF; }
BUILTIN TRUTH isnan(T x) { return x != x; }
BUILTIN TRUTH isnormal(T x) { return (ABS(x) >= LEAST_NORMAL) & (ABS(x) < INF); }
BUILTIN TRUTH signbit(T x) { return AS(I, x) < 0; }

#elif IS_SIGNED(S) && !IS_REAL(S)
#define ELEMENT(selector) x selector
BUILTIN int any(T x) { return (ELEMENTS(ELEMENT, |)) < 0; }
BUILTIN int all(T x) { return (ELEMENTS(ELEMENT, &)) < 0; }
#endif
