"""Derives kernel-lib's polynomials and constants, and prints cl/include/coefficients.h."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from mpmath import mp

mp.prec = 320

Real: TypeAlias = Any
Function: TypeAlias = Callable[[Real], Real]

GRID_POINTS_PER_TERM = 40
EXCHANGES = 10
LEAST_TERMS_TO_SPLIT = 8


@dataclass(frozen=True)
class Fit:
    """A minimax polynomial P. `weight` turns P's error into the relative error of the whole."""

    name: str
    purpose: str
    interval: tuple[Real, Real]
    target: Function
    weight: Function
    float_terms: int
    double_terms: int


def odd(name: str, purpose: str, limit: Real, function: Function, terms: tuple[int, int]) -> Fit:
    """function(x) = x + x^3 P(x^2), for |x| up to `limit`."""
    return Fit(
        name,
        f"{purpose} = x + x^3 P(x^2)",
        (0, limit**2),
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
        *terms,
    )


def even(name: str, purpose: str, limit: Real, function: Function, terms: tuple[int, int]) -> Fit:
    """function(x) = 1 + x^2 P(x^2), for |x| up to `limit`."""
    return Fit(
        name,
        f"{purpose} = 1 + x^2 P(x^2)",
        (0, limit**2),
        lambda z: (function(mp.sqrt(z)) - 1) / z,
        lambda z: z / function(mp.sqrt(z)),
        *terms,
    )


def power(name: str, base: Real, interval: tuple[Real, Real], terms: tuple[int, int]) -> Fit:
    """base^x = 1 + x P(x)."""
    purpose = f"{mp.nstr(base, 4)}^x = 1 + x P(x)"
    return Fit(name, purpose, interval, lambda x: (base**x - 1) / x, lambda x: x / base**x, *terms)


def second_order(name: str, purpose: str, interval: tuple[Real, Real], f: Function, terms: tuple[int, int]) -> Fit:
    """f(x) = x + x^2 P(x)."""
    purpose = f"{purpose} = x + x^2 P(x)"
    return Fit(name, purpose, interval, lambda x: (f(x) - x) / x**2, lambda x: x**2 / f(x), *terms)


def relative(name: str, purpose: str, interval: tuple[Real, Real], f: Function, terms: tuple[int, int]) -> Fit:
    """f(x) = P(x)."""
    return Fit(name, purpose, interval, f, lambda x: 1 / f(x), *terms)


def around_zero(limit: Real) -> tuple[Real, Real]:
    """A little wider than asked, as argument reduction may round either way."""
    return (-limit * 1.0002, limit * 1.0002)


def atanh_tail(z: Real) -> Real:
    return (3 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 3 - z) / z**2


def erf_exponent(name: str, limit: Real, terms: tuple[int, int]) -> Fit:
    return Fit(
        name,
        "erf(x) = -expm1(x P(x))",
        (0, limit),
        lambda x: mp.log(mp.erfc(x)) / x,
        lambda x: x * mp.erfc(x) / mp.erf(x),
        *terms,
    )


def scaled_erfc(name: str, centre: int, limit: Real, terms: tuple[int, int]) -> Fit:
    def target(t: Real) -> Real:
        x = centre * (1 + t) / (1 - t)
        return mp.erfc(x) * mp.exp(x * x) * (2 * x + 1)

    purpose = f"erfc(x) = exp(-x^2) P((x - {centre}) / (x + {centre})) / (2x + 1)"
    return relative(name, purpose, (-1, (limit - centre) / (limit + centre)), target, terms)


def stirling(u: Real) -> Real:
    return mp.exp(mp.loggamma(1 / u) + (1 / u - 0.5) * mp.log(u) + 1 / u)


def lgamma_without_zeros(t: Real) -> Real:
    x = (2.75 * t + 0.75) / (1 - t)
    return mp.loggamma(1 + x) / (x * (x - 1))


HALF_LN2 = mp.ln2 / 2
LOG_INTERVAL = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
ATANH_LIMIT = 3 - 2 * mp.sqrt(2)
# The multiple of pi to subtract comes from a rounded product, so the remainder may overshoot.
OVERSHOOT = 1.02

FITS = [
    power("exp_series", mp.e, around_zero(HALF_LN2), (5, 11)),
    power("exp2_series", mp.mpf(2), around_zero(0.5), (5, 11)),
    power("exp10_series", mp.mpf(10), around_zero(mp.log10(2) / 2), (6, 11)),
    power("quick_exp2_series", mp.mpf(2), (0, 1), (4, 0)),
    second_order("expm1_series", "expm1(x)", around_zero(HALF_LN2), mp.expm1, (5, 10)),
    odd("sinh_series", "sinh(x)", around_zero(HALF_LN2)[1], mp.sinh, (2, 5)),
    even("cosh_series", "cosh(x)", around_zero(HALF_LN2)[1], mp.cosh, (3, 5)),
    second_order("log1p_series", "log1p(x)", LOG_INTERVAL, mp.log1p, (8, 0)),
    relative("quick_log2_series", "log2(1 + x) = x P(x)", LOG_INTERVAL, lambda x: mp.log(1 + x, 2) / x, (7, 0)),
    odd("atanh_series", "atanh(x)", ATANH_LIMIT, mp.atanh, (3, 7)),
    Fit("atanh_tail", "3 atanh(x) = 3x + x^3 + x^5 P(x^2)", (0, ATANH_LIMIT**2), atanh_tail, lambda z: z * z / 3, 0, 7),
    odd("wide_sin_series", "sin(x)", mp.pi / 2 * OVERSHOOT, mp.sin, (4, 8)),
    odd("quick_sin_series", "sin(x)", mp.pi / 2 * OVERSHOOT, mp.sin, (3, 0)),
    odd("sin_series", "sin(x)", mp.pi / 4 * OVERSHOOT**2, mp.sin, (3, 6)),
    even("cos_series", "cos(x)", mp.pi / 4 * OVERSHOOT**2, mp.cos, (4, 7)),
    odd("asin_series", "asin(x)", mp.mpf(0.5), mp.asin, (5, 12)),
    odd("atan_series", "atan(x)", mp.mpf(1), mp.atan, (8, 19)),
    relative("cbrt_guess", "cbrt(x) = P(x)", (mp.sqrt(0.125), mp.sqrt(8)), mp.cbrt, (7, 5)),
    erf_exponent("erf_series", mp.mpf(4), (7, 0)),
    erf_exponent("erf_series", mp.mpf(6), (0, 21)),
    scaled_erfc("erfc_series", 2, mp.mpf(10.5), (10, 0)),
    scaled_erfc("erfc_series", 4, mp.mpf(27.5), (0, 22)),
    relative("stirling_series", "gamma(x) = x^(x - 1/2) exp(-x) P(1 / x)", (0, mp.mpf(1) / 3), stirling, (5, 13)),
    relative(
        "lgamma_series",
        "lgamma(1 + x) = x (x - 1) P((x - 0.75) / (x + 2.75))",
        (mp.mpf(-3) / 11, mp.mpf(5) / 19),
        lgamma_without_zeros,
        (8, 18),
    ),
]


def alternating_extremes(errors: list[Real], count: int) -> list[int]:
    """The largest error of each run of one sign, cut down to `count` from the ends."""
    peaks: list[int] = []
    for index, error in enumerate(errors):
        if not peaks or (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(index)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def remez(fit: Fit, terms: int) -> tuple[list[Real], Real]:
    """The coefficients, highest first, and the worst error, by Remez's exchange on a grid."""
    low, high = fit.interval
    size = GRID_POINTS_PER_TERM * (terms + 1)
    grid = [(low + high - (high - low) * mp.cospi(mp.mpf(2 * i + 1) / (2 * size))) / 2 for i in range(size)]
    targets = [fit.target(x) for x in grid]
    weights = [abs(fit.weight(x)) for x in grid]
    reference = list(range(GRID_POINTS_PER_TERM // 3, size, GRID_POINTS_PER_TERM))
    for _ in range(EXCHANGES):
        rows = [
            [grid[i] ** n for n in reversed(range(terms))] + [(-1) ** k / weights[i]] for k, i in enumerate(reference)
        ]
        coefficients = list(mp.lu_solve(rows, [targets[i] for i in reference]))[:terms]
        errors = [(mp.polyval(coefficients, x) - y) * w for x, y, w in zip(grid, targets, weights, strict=True)]
        reference = alternating_extremes(errors, terms + 1)
    return coefficients, max(map(abs, errors))


def rounded(value: Real, real: str) -> float:
    return float(value) if real == "double" else float(struct.unpack("f", struct.pack("f", value))[0])


def literal(value: Real, real: str) -> str:
    digits, exponent = rounded(value, real).hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}{'f' if real == 'float' else ''}"


def print_horner(name: str, variable: str, coefficients: list[str]) -> None:
    for coefficient in coefficients:
        print(f"    {name} = madd({name}, {variable}, {coefficient});")


def print_polynomial(fit: Fit, real: str, terms: int) -> None:
    values, error = remez(fit, terms)
    coefficients = [literal(value, real) for value in values]
    print(f"// {fit.purpose}; relative error {mp.nstr(error, 2)}\nHELPER {real} {fit.name}({real} x) {{")
    if terms < LEAST_TERMS_TO_SPLIT:
        print(f"    {real} p = {coefficients[0]};")
        print_horner("p", "x", coefficients[1:])
    else:
        # Two chains in x^2 halve the latency for one more product. The largest term is still added last.
        print(f"    {real} square = x * x, p = {coefficients[0]}, q = {coefficients[1]};")
        print_horner("p", "square", coefficients[2:-1:2])
        print_horner("q", "square", coefficients[3:-1:2])
        print(f"    p = madd({'p, x, q' if terms % 2 else 'q, x, p'});")
        print_horner("p", "x", coefficients[-1:])
    print("    return p;\n}")


def print_parts(name: str, value: Real, real: str, digits: list[int]) -> None:
    """Prints `value` as a sum of parts with so many significant bits each."""
    for number, count in enumerate(digits, 1):
        with mp.workprec(count):
            part = +value
        print(f"#define {name}_{number} {literal(part, real)}")
        value -= part


def print_precision(real: str, digits: int, exponent_bits: int) -> None:
    # A first part this short has an exact product with any exponent.
    print_parts("LN2", mp.ln2, real, [digits - exponent_bits, digits])
    print_parts("LOG10_2", mp.log10(2), real, [digits - exponent_bits, digits])
    print_parts("PI", mp.pi, real, [digits] * 3)
    print_parts("TWO_THIRDS", mp.mpf(2) / 3, real, [digits] * 2)
    for fit in FITS:
        if terms := fit.float_terms if real == "float" else fit.double_terms:
            print_polynomial(fit, real, terms)


def print_inverse_pi(zero_words: int, words: int) -> None:
    with mp.workprec(32 * words + 64):
        bits = int(mp.floor(2 ** (32 * words) / mp.pi))
    values = [f"{bits >> 32 * i & 0xFFFFFFFF:#010x}," for i in reversed(range(zero_words + words))]
    print(f"// The bits of 1 / pi, after {zero_words} words of zeros.\n#define INVERSE_PI_WORDS \\")
    print(" \\\n".join("    " + " ".join(values[i : i + 8]) for i in range(0, len(values), 8)))


def main() -> None:
    print("// Generated by tools/coefficients.py. Change that, not this.\n#pragma once\n\n#if BITS(S) == 32")
    print_precision("float", 24, 9)
    print("#else")
    print_precision("double", 53, 12)
    print("#endif\n")
    print_inverse_pi(3, 38)


if __name__ == "__main__":
    main()
