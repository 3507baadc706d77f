// Integer functions.
// Types: char uchar short ushort int uint long ulong
// Widths: all

#define WIDER_char short
#define WIDER_uchar ushort
#define WIDER_short int
#define WIDER_ushort uint
#define WIDER_int long
#define WIDER_uint ulong
#define WIDE VECTOR(JOIN(WIDER_, S))

BUILTIN T min(T x, T y) { return MIN(x, y); }
BUILTIN T max(T x, T y) { return MAX(x, y); }
BUILTIN T clamp(T x, T low, T high) { return MIN(MAX(x, low), high); }
#if N > 1
BUILTIN T min(T x, S y) { return MIN(x, (T)y); }
BUILTIN T max(T x, S y) { return MAX(x, (T)y); }
BUILTIN T clamp(T x, S low, S high) { return MIN(MAX(x, (T)low), (T)high); }
#endif

#if IS_SIGNED(S)
BUILTIN U abs(T x) { return CAST(U, ABS(x)); }
#else
BUILTIN U abs(T x) { return x; }
#endif
BUILTIN U abs_diff(T x, T y) { return CAST(U, MAX(x, y) - MIN(x, y)); }
BUILTIN T add_sat(T x, T y) { return __builtin_elementwise_add_sat(x, y); }
BUILTIN T sub_sat(T x, T y) { return __builtin_elementwise_sub_sat(x, y); }
BUILTIN T hadd(T x, T y) { return (x & y) + ((x ^ y) >> 1); }
BUILTIN T rhadd(T x, T y) { return (x | y) - ((x ^ y) >> 1); }
BUILTIN T clz(T x) { return __builtin_elementwise_clzg(x, (T)BITS(S)); }
BUILTIN T ctz(T x) { return __builtin_elementwise_ctzg(x, (T)BITS(S)); }
BUILTIN T popcount(T x) { return __builtin_elementwise_popcount(x); }
BUILTIN T rotate(T x, T count) { return __builtin_elementwise_fshl(x, x, count); }

#if BITS(S) == 32
BUILTIN T mul24(T x, T y) { return x * y; }
BUILTIN T mad24(T x, T y, T z) { return x * y + z; }
#endif

#if BITS(S) < 64
BUILTIN T mul_hi(T x, T y) { return CAST(T, CAST(WIDE, x) * CAST(WIDE, y) >> BITS(S)); }
BUILTIN WIDE upsample(T hi, U lo) { return CAST(WIDE, hi) << BITS(S) | CAST(WIDE, lo); }

BUILTIN T mad_sat(T x, T y, T z) {
    WIDE exact = CAST(WIDE, x) * CAST(WIDE, y) + CAST(WIDE, z);
    return CAST(T, MIN(MAX(exact, (WIDE)LEAST(S)), (WIDE)GREATEST(S)));
}
#else
// The high halves keep the type's signedness, so one formula serves both.
BUILTIN T mul_hi(T x, T y) {
    T x_lo = x & 0xffffffff, x_hi = x >> 32, y_lo = y & 0xffffffff, y_hi = y >> 32;
    T first = x_hi * y_lo + CAST(T, CAST(U, x_lo * y_lo) >> 32);
    T second = x_lo * y_hi + (first & 0xffffffff);
    return x_hi * y_hi + (first >> 32) + (second >> 32);
}

BUILTIN T mad_sat(T x, T y, T z) {
    T lo = x * y + z;
    T hi = mul_hi(x, y) + (CAST(U, lo) < CAST(U, z) ? (T)1 : (T)0);
#if IS_SIGNED(S)
    hi += z >> 63;
    return hi == lo >> 63 ? lo : (hi >> 63) ^ LONG_MAX;
#else
    return hi == 0 ? lo : (T)ULONG_MAX;
#endif
}
#endif

BUILTIN T mad_hi(T x, T y, T z) { return mul_hi(x, y) + z; }
