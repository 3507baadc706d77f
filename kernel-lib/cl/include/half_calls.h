// What `half/bits.cl` defines. Included once for each width.

#define FLOATS VECTOR(float)
#define DOUBLES VECTOR(double)
#define TO_HALF(mode) __clbake_to_half##mode

BUILTIN FLOATS __clbake_from_half(VECTOR(ushort) bits);
BUILTIN VECTOR(ushort) TO_HALF(_rte)(FLOATS x);
BUILTIN VECTOR(ushort) TO_HALF(_rtz)(FLOATS x);
BUILTIN VECTOR(ushort) TO_HALF(_rtp)(FLOATS x);
BUILTIN VECTOR(ushort) TO_HALF(_rtn)(FLOATS x);
BUILTIN FLOATS __clbake_float_rounded_to_odd(DOUBLES x);

// Not every ISA can compute with a `half`, so the library does nothing to one but move it.
#define WIDE(x) __clbake_from_half(AS(VECTOR(ushort), x))
#define NARROW(x) AS(VECTOR(half), TO_HALF(_rte)(x))
