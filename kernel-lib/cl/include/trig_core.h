// Argument reduction for the trigonometric functions.
#pragma once

// An angle as n units plus a rest of at most half a unit. Only n's two lowest bits are kept.
typedef struct {
    U units;
    S rest;
} Angle;

// Up to here, three parts of pi are enough.
#define MODERATE_ANGLE BY_PRECISION(0x1p17, 0x1p40)

// Reduces a + offset units, where a unit is pi / per_half_turn and the offset is zero or one half.
HELPER Angle reduce_moderate(S a, int per_half_turn, bool offset) {
    S inverse_unit = (S)M_1_PI * per_half_turn;
    S tagged = offset ? madd(a, inverse_unit, (S)0.5) + ROUNDER : madd(a, inverse_unit, ROUNDER);
    S n = offset ? (tagged - ROUNDER) - (S)0.5 : tagged - ROUNDER;
    S rest = fused(n, -PI_1 / per_half_turn, a);
    rest = fused(n, -PI_2 / per_half_turn, rest);
    return (Angle){BITS_OF(tagged), fused(n, -PI_3 / per_half_turn, rest)};
}

static constant uint inverse_pi[] = {INVERSE_PI_WORDS};

// Payne and Hanek's method, for a finite a from MODERATE_ANGLE up. It multiplies the significand by
// the only bits of 1 / pi that matter, a word at a time from the low end. Each word of the product
// is taken as a signed digit, so that a rest near zero does not cancel.
HELPER Angle reduce_huge(S a, int per_half_turn, bool offset) {
    ulong significand = (BITS_OF(a) & FRACTION_MASK) | BIT(FRACTION_BITS);
    // The bit of the table that is worth half a unit, less one word for the whole units.
    int exponent = MAX((int)(BITS_OF(a) >> FRACTION_BITS) - BIAS, 0);
    uint start = exponent - FRACTION_BITS + (per_half_turn - 1) + 64;
    ulong carry = 0;
    S fraction = 0, previous = 0;
    uint digit = 0;
#pragma nounroll
    for (int i = BITS(S) == 32 ? 3 : 6; i >= 0; i--) {
        constant uint *words = inverse_pi + start / 32 + i;
        ulong word = __builtin_elementwise_fshl(words[0], words[1], start);
        ulong low = word * (uint)significand + (uint)carry + (offset & (i == 1) ? 1u << 31 : 0);
        digit = low;
        carry = (carry >> 32) + (low >> 32) + word * (significand >> 32) + (digit >> 31);
        previous = fraction;
        fraction = (fraction + (int)digit) * (S)0x1p-32;
    }
    S rest = fused(previous, PI_1 / per_half_turn, previous * (PI_2 / per_half_turn));
    return (Angle){digit, rest};
}

HELPER Angle reduce(S a, int per_half_turn, bool offset) {
    Angle angle = reduce_moderate(a, per_half_turn, offset);
    if (RARELY(a >= MODERATE_ANGLE)) {
        angle = reduce_huge(a, per_half_turn, offset);
        angle.rest = a == INF ? QUIET_NAN : angle.rest;
    }
    return angle;
}

// x, negated if the lowest bit of `count` is set.
HELPER S alternate(S x, U count) { return FROM_BITS(BITS_OF(x) ^ count << (BITS(S) - 1)); }

typedef struct {
    S sine, cosine;
} Phase;

// Of an angle in quarter turns.
HELPER Phase phase(Angle angle) {
    S r = angle.rest, z = r * r, sine = madd(r * z, sin_series(z), r), cosine = madd(z, cos_series(z), (S)1);
    bool swap = angle.units & 1;
    return (Phase){alternate(swap ? cosine : sine, angle.units >> 1),
                   alternate(swap ? sine : cosine, (angle.units + 1) >> 1)};
}
