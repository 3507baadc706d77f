// Moves a `T` to and from memory that is aligned only for `S`. Included once for each width.

#if N == 3
// Not as a vector, which would touch a fourth element.
#define ACCESSOR_LOAD(space) HELPER T VECTOR(load)(const space S *p) { return (T)(p[0], p[1], p[2]); }
#define ACCESSOR_STORE(space) HELPER void store(T x, space S *p) { p[0] = x.s0, p[1] = x.s1, p[2] = x.s2; }
#else
typedef T VECTOR(Unaligned) __attribute__((aligned(sizeof(S))));
#define ACCESSOR_LOAD(space)                                                                         \
    HELPER T VECTOR(load)(const space S *p) { return *(const space VECTOR(Unaligned) *)p; }
#define ACCESSOR_STORE(space) HELPER void store(T x, space S *p) { *(space VECTOR(Unaligned) *)p = x; }
#endif

EACH_READABLE_SPACE(ACCESSOR_LOAD)
EACH_WRITABLE_SPACE(ACCESSOR_STORE)
#undef ACCESSOR_LOAD
#undef ACCESSOR_STORE
