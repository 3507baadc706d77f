// The conversions from `FROM` to `S` at the current width. Undefines `FROM`.

#define ROUNDED(suffix, base, rounding) BUILTIN T CONVERT(suffix)(SOURCE x) { return CONVERT(base)(rounding(x)); }

#if IS_REAL(S)
BUILTIN T CONVERT()(SOURCE x) { return CAST(T, x); }
ROUNDED(_rte, , )

#if DIGITS(FROM) <= DIGITS(S)
#define DIRECTED(mode) ROUNDED(mode, , )
#else
#if IS_REAL(FROM)
#define COMPARE_NEAREST                                                                              \
    SOURCE back = CAST(SOURCE, nearest);                                                             \
    I above = CAST(I, back > x), below = CAST(I, back < x)
#else
#define COMPARE_NEAREST                                                                              \
    I overflows = nearest >= (S)LIMIT(FROM);                                                         \
    SOURCE back = CAST(SOURCE, overflows ? (T)0 : nearest);                                          \
    I above = CAST(I, back > x) | overflows, below = CAST(I, back < x) & ~overflows
#endif
#define DIRECTED(mode)                                                                               \
    BUILTIN T CONVERT(mode)(SOURCE x) {                                                              \
        T nearest = CAST(T, x);                                                                      \
        COMPARE_NEAREST;                                                                             \
        I bits = AS(I, nearest);                                                                     \
        (void)above, (void)below;                                                                    \
        return AS(T, CORRECT##mode(bits, above, below));                                             \
    }
#endif
EACH_DIRECTION(DIRECTED)
#undef DIRECTED
#undef COMPARE_NEAREST

#elif IS_REAL(FROM)
#if BITS(S) < 32
// Through int, as that is the conversion that vector units have.
BUILTIN T CONVERT()(SOURCE x) { return CAST(T, CAST(VECTOR(int), x)); }
#else
BUILTIN T CONVERT()(SOURCE x) { return CAST(T, x); }
#endif

BUILTIN T CONVERT(_sat)(SOURCE x) {
#if IS_SIGNED(S)
    x = x == x ? x : (SOURCE)0;
#endif
    x = x > (FROM)LEAST(S) ? x : (SOURCE)LEAST(S);
#if DIGITS(S) <= DIGITS(FROM)
    return CONVERT()(x < (FROM)GREATEST(S) ? x : (SOURCE)GREATEST(S));
#else
    T in_range = CAST(T, x < (FROM)LIMIT(S) ? x : (SOURCE)0);
    return MASK_FOR(S, x < (FROM)LIMIT(S)) ? in_range : (T)GREATEST(S);
#endif
}

#define MODE(mode, rounding) ROUNDED(mode, , rounding) ROUNDED(_sat##mode, _sat, rounding)
MODE(_rtz, ) MODE(_rte, rint) MODE(_rtp, ceil) MODE(_rtn, floor)
#undef MODE

#else
BUILTIN T CONVERT()(SOURCE x) { return CAST(T, x); }

BUILTIN T CONVERT(_sat)(SOURCE x) {
#if IS_SIGNED(FROM) && (!IS_SIGNED(S) || DIGITS(FROM) > DIGITS(S))
    x = MAX(x, (SOURCE)LEAST(S));
#endif
#if DIGITS(FROM) > DIGITS(S)
    x = MIN(x, (SOURCE)GREATEST(S));
#endif
    return CAST(T, x);
}

#define MODE(mode) ROUNDED(mode, , ) ROUNDED(_sat##mode, _sat, )
MODE(_rte) EACH_DIRECTION(MODE)
#undef MODE
#endif

#undef FROM
