// The layout of the real type `S`, and small operations on it. Included once for each width.

#if N == 1
#if BITS(S) == 32
#define BY_PRECISION(for_float, for_double) ((float)(for_float))
#define BIAS 127
#define LEAST_NORMAL FLT_MIN
#else
#define BY_PRECISION(for_float, for_double) ((double)(for_double))
#define BIAS 1023
#define LEAST_NORMAL DBL_MIN
#endif

#define FRACTION_BITS (DIGITS(S) - 1)
#define BIT(n) ((UNSIGNED(S))1 << (n))
#define SIGN_BIT BIT(BITS(S) - 1)
#define FRACTION_MASK (BIT(FRACTION_BITS) - 1)
#define EXPONENT_MASK (~SIGN_BIT & ~FRACTION_MASK)
#define INF ((S)INFINITY)
#define QUIET_NAN ((S)__builtin_nan(""))
// From here on, every value is an integer.
#define ALL_INTEGERS ((S)BIT(FRACTION_BITS))

#define BITS_OF(x) AS(U, (T)(x))
#define FROM_BITS(bits) AS(T, (U)(bits))
#define COPYSIGN(x, sign) __builtin_elementwise_copysign((T)(x), (T)(sign))
#define SQRT __builtin_elementwise_sqrt
#endif

// a * b + c, fused or not as the ISA and the manifest decide.
HELPER T madd(T a, T b, T c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

// One instruction each on most ISAs. A NaN in `x` passes through.
HELPER T at_least(T x, T bound) { return x < bound ? bound : x; }
HELPER T at_most(T x, T bound) { return x > bound ? bound : x; }

// x, negated if `sign` has its sign bit set.
HELPER T times_sign(T x, T sign) { return FROM_BITS(BITS_OF(x) ^ (BITS_OF(sign) & SIGN_BIT)); }

// 2^n, for an n in the normal range.
HELPER T power_of_two(I n) { return AS(T, (n + BIAS) << FRACTION_BITS); }
