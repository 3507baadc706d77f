// Maths, common and relational functions of reals, against the C library's long double.

#include <limits.h>

#include "elementwise.h"

#define TYPE c->arguments[0]

// Each function of one argument that C has too, with the specification's limit.
#define UNARY(X)                                                                                     \
    X(acos, 4) X(acosh, 4) X(asin, 4) X(asinh, 4) X(atan, 5) X(atanh, 5) X(cbrt, 2) X(cos, 4) X(cosh, 4) \
    X(erf, 16) X(erfc, 16) X(exp, 3) X(exp2, 3) X(exp10, 3) X(expm1, 3) X(log, 3) X(log2, 3) X(log10, 3) \
    X(log1p, 2) X(sin, 4) X(sinh, 4) X(tan, 5) X(tanh, 5) X(tgamma, 16) X(ceil, 0) X(floor, 0) X(rint, 0) \
    X(round, 0) X(trunc, 0) X(fabs, 0) X(logb, 0)
#define BINARY(X) X(atan2, 6) X(hypot, 4) X(copysign, 0) X(fmod, 0) X(remainder, 0)
#define UNARY_MODEL(name, limit) MODEL(name##_model, name##l(x))
#define BINARY_MODEL(name, limit) MODEL(name##_model, name##l(x, y))
UNARY(UNARY_MODEL)
BINARY(BINARY_MODEL)

// For results that must be rounded once, in the type itself.
#define NATIVE(name, ...) (TYPE->bits == 32 ? name##f(__VA_ARGS__) : name(__VA_ARGS__))
MODEL(sqrt_model, NATIVE(sqrt, x))
MODEL(fma_model, NATIVE(fma, x, y, z))
MODEL(fdim_model, NATIVE(fdim, x, y))
MODEL(nextafter_model, NATIVE(nextafter, x, y))

static Value sin_pi(Value x) {
    Value r = remainderl(x, 2), folded = fabsl(r) > 0.5 ? copysignl(1, r) - r : r;
    return folded == 0 ? copysignl(0, x) : sinl(M_PIl * folded);
}
static Value cos_pi(Value x) { return sin_pi(0.5 - fabsl(remainderl(x, 2))); }
MODEL(sinpi_model, sin_pi(x))
MODEL(cospi_model, cos_pi(x))
MODEL(tanpi_model, sin_pi(x) / cos_pi(x))
MODEL(acospi_model, acosl(x) / M_PIl)
MODEL(asinpi_model, asinl(x) / M_PIl)
MODEL(atanpi_model, atanl(x) / M_PIl)
MODEL(atan2pi_model, atan2l(x, y) / M_PIl)
// Far within the specification's limit, but PyOpenCL's tests ask for it.
MODEL(steep_atan_model, fabsl(x) < 2 ? UNDEFINED : atanl(x))
MODEL(rsqrt_model, 1 / sqrtl(x))
MODEL(recip_model, 1 / x)
MODEL(divide_model, x / y)
// glibc's powl gets some powers of infinity wrong.
MODEL(pow_model, isinf(x) ? pow(x, y) : powl(x, y))
MODEL(powr_model, x < 0 || isnan(y * logl(fabsl(x))) ? NAN : powl(fabsl(x), y))
// The powers of two go first, as the rounding of 1 / y would otherwise grow with them.
static Value root(Value x, Value n) {
    int whole = x == 0 || !isfinite(x) ? 0 : ilogbl(x) / n;
    return ldexpl(powl(ldexpl(x, -whole * n), 1 / n), whole);
}
MODEL(rootn_model, y == 0 || (x < 0 && !fmodl(y, 2)) ? NAN : copysignl(root(fabsl(x), y), fmodl(y, 2) ? x : 1))
MODEL(ldexp_model, ldexpl(x, y))
MODEL(ilogb_model, isnan(x) ? INT_MAX : x == 0 ? INT_MIN : ilogbl(x))
MODEL(frexp_model, frexpl(x, &(int){0}))
MODEL(frexp_power_model, x == 0 || !isfinite(x) ? 0 : ilogbl(x) + 1)
MODEL(modf_model, modfl(x, &(Value){0}))
MODEL(fract_model, isnan(x)             ? x
                   : x == 0 || isinf(x) ? copysignl(0, x)
                                        : fminl(NATIVE(fdim, x, floorl(x)), NATIVE(nextafter, 1, 0)))
MODEL(nan_model, NAN)
// The specification sets no limit. Ours holds away from the zeros on the negative axis.
MODEL(lgamma_model, x < 0 && fabsl(lgammal(x)) < 4 ? UNDEFINED : lgammal(x))
MODEL(lgamma_sign_model, isnan(x) || (x <= 0 && x == floorl(x)) ? 0 : x < 0 && fmodl(floorl(x), 2) ? -1 : 1)

static Value quotient_bits(Value x, Value y) {
    if (isnan(remainderl(x, y)))
        return 0;
    Value near = fmodl(x, 128 * y);
    return fmodl(rintl((near - remainderl(near, y)) / y), 128);
}
MODEL(remquo_model, quotient_bits(x, y))

static Value either_zero(Value x) { return x == 0 ? ANY_ZERO : x; }
MODEL(fmax_model, either_zero(fmaxl(x, y)))
MODEL(fmin_model, either_zero(fminl(x, y)))
MODEL(maxmag_model, either_zero(fmaxmagl(x, y)))
MODEL(minmag_model, either_zero(fminmagl(x, y)))
MODEL(max_model, x < y ? y : x)
MODEL(min_model, y < x ? y : x)
MODEL(clamp_model, either_zero(fminl(fmaxl(x, y), z)))
MODEL(step_model, y < x ? 0 : 1)
MODEL(held_model, fminl(fmaxl(x, 1), 3))
MODEL(from_one_model, x < 1 ? 0 : 1)
MODEL(eightfold_model, 8 * x)
MODEL(sign_model, isnan(x) ? 0 : x == 0 ? x : copysignl(1, x))
MODEL(degrees_model, x * 180 / M_PIl)
MODEL(radians_model, x * M_PIl / 180)

// These three have no relative limit, so they are tested where nothing cancels.
static bool is_tame(Value x, Value y, Value z) { return x > 0x1p-9 && y > 2 * x && y < 1000 && z > 0x1p-9 && z < 1000; }
static Value smooth(Value t) { return t <= 0 ? 0 : t >= 1 ? 1 : t * t * (3 - 2 * t); }
MODEL(mad_model, is_tame(x, y, z) ? x * y + z : UNDEFINED)
MODEL(mix_model, is_tame(x, y, z) ? x + (y - x) * z : UNDEFINED)
MODEL(smoothstep_model, is_tame(x, y, z) ? smooth((z - x) / (y - x)) : UNDEFINED)

#define TESTS(X)                                                                                     \
    X(isfinite, isfinite(x)) X(isinf, isinf(x)) X(isnan, isnan(x)) X(signbit, signbit(x))            \
    X(isnormal, isfinite(x) && fabsl(x) >= ldexpl(1, TYPE->least_exponent))
#define COMPARISONS(X)                                                                               \
    X(isequal, x == y) X(isnotequal, x != y) X(isgreater, x > y) X(isgreaterequal, x >= y) X(isless, x < y) \
    X(islessequal, x <= y) X(islessgreater, x < y || x > y) X(isordered, !isunordered(x, y))         \
    X(isunordered, isunordered(x, y))
#define TRUTH_MODEL(name, holds) MODEL(name##_model, truth(holds))
TESTS(TRUTH_MODEL)
COMPARISONS(TRUTH_MODEL)

// The half_ functions may flush denormal results, and past 2^16 an angle gives any number.
static Value unless_denormal(Value x) { return x != 0 && fabsl(x) < 0x1.01p-126 ? UNDEFINED : x; }
#define HALF_UNARY(X) X(exp) X(exp2) X(exp10) X(log) X(log2) X(log10) X(recip) X(rsqrt) X(sqrt)
#define HALF_ANGLE(X) X(sin) X(cos) X(tan)
#define HALF_BINARY(X) X(divide) X(powr)
#define HALF_MODEL(name) MODEL(half_##name##_model, unless_denormal(name##_model(c, x, y, z)))
#define HALF_ANGLE_MODEL(name) \
    MODEL(half_##name##_model, isfinite(x) && fabsl(x) > 0x1p16 ? ANY_NUMBER : either_zero(name##l(x)))
HALF_UNARY(HALF_MODEL)
HALF_BINARY(HALF_MODEL)
HALF_ANGLE(HALF_ANGLE_MODEL)

#define ADD(expression, result, name, limit, ...) \
    add_case((Case){expression, result, {__VA_ARGS__}, name##_model, limit, NULL});
#define ADD_1(name, limit) ADD(#name "(x)", t, name, limit, t)
#define ADD_2(name, limit) ADD(#name "(x, y)", t, name, limit, t, t)
#define ADD_3(name, limit) ADD(#name "(x, y, z)", t, name, limit, t, t, t)

static void add_functions(const Type *t) {
    const Type *integer = &types[INT], *truth_type = width == 1 ? integer : integer_type(t->bits, true);
#define ADD_TEST(name, holds) ADD(#name "(x)", truth_type, name, 0, t)
#define ADD_COMPARISON(name, holds) ADD(#name "(x, y)", truth_type, name, 0, t, t)
    UNARY(ADD_1) TESTS(ADD_TEST)
    ADD_1(sinpi, 4) ADD_1(cospi, 4) ADD_1(tanpi, 6) ADD_1(acospi, 5) ADD_1(asinpi, 5) ADD_1(atanpi, 5)
    ADD_1(sqrt, 0) ADD_1(rsqrt, 2) ADD_1(sign, 0) ADD_1(degrees, 2) ADD_1(radians, 2) ADD_1(lgamma, 16)
    ADD("(atan(x))", t, steep_atan, 1, t)
    ADD("ilogb(x)", integer, ilogb, 0, t)
    ADD("sincos(x, &real)", t, sin, 4, t)
    ADD("sincos(x, &real), real", t, cos, 4, t)
    ADD("frexp(x, &integer)", t, frexp, 0, t)
    ADD("frexp(x, &integer), integer", integer, frexp_power, 0, t)
    ADD("modf(x, &real)", t, modf, 0, t)
    ADD("modf(x, &real), real", t, trunc, 0, t)
    ADD("fract(x, &real)", t, fract, 0, t)
    ADD("fract(x, &real), real", t, floor, 0, t)
    ADD("lgamma_r(x, &integer), integer", integer, lgamma_sign, 0, t)
    ADD("sincos(x, spare), *spare", t, cos, 4, t)
    ADD("fmin(fmax(x, (scalar)1), (scalar)3)", t, held, 0, t)
    ADD("clamp(x, (scalar)1, (scalar)3)", t, held, 0, t)
    ADD("step((scalar)1, min(max(x, (scalar)0), (scalar)3))", t, from_one, 0, t)
    ADD("ldexp(x, 3)", t, eightfold, 0, t)
    BINARY(ADD_2) COMPARISONS(ADD_COMPARISON)
    ADD_2(pow, 16) ADD_2(atan2pi, 6) ADD_2(powr, 16) ADD_2(fdim, 0) ADD_2(nextafter, 0) ADD_2(fmax, 0) ADD_2(fmin, 0)
    ADD_2(maxmag, 0) ADD_2(minmag, 0) ADD_2(max, 0) ADD_2(min, 0) ADD_2(step, 0)
    ADD("remquo(x, y, &integer), integer", integer, remquo, 0, t, t)
    ADD("pown(x, y)", t, pow, 16, t, integer)
    ADD("rootn(x, y)", t, rootn, 16, t, integer)
    ADD("ldexp(x, y)", t, ldexp, 0, t, integer)
    ADD_3(fma, 0) ADD_3(clamp, 0) ADD_3(mad, 1) ADD_3(mix, 2) ADD_3(smoothstep, 8)
    ADD("nan(x)", t, nan, 0, integer_type(t->bits, false))
}

static void write_source(FILE *source) {
    const Type *t = &types[FLOAT];
    add_functions(t);
    add_functions(&types[DOUBLE]);
    // Each half_ function is its native_ one.
#define ADD_HALF_1(name) ADD_1(half_##name, 8192)
#define ADD_HALF_2(name) ADD_2(half_##name, 8192)
    HALF_UNARY(ADD_HALF_1) HALF_ANGLE(ADD_HALF_1) HALF_BINARY(ADD_HALF_2)
    write_cases(source);
}

const Suite math_suite = {"math", write_source, check_cases};
