// Conversions between float and the bits of a half. Included once for each width.

#define FLOATS VECTOR(float)
#define WORDS VECTOR(uint)
#define HALF_BITS VECTOR(ushort)

HELPER FLOATS float_from_half(HALF_BITS bits) {
    if (__clbake_has_half_conversion())
        return CAST(FLOATS, AS(VECTOR(half), bits));
    WORDS wide = CAST(WORDS, bits), magnitude = (wide & 0x7fff) << 13;
    WORDS normal = magnitude + (magnitude >= 0x1fu << 23 ? (WORDS)(224u << 23) : (WORDS)(112u << 23));
    // By subtraction, which works even where denormal floats are flushed.
    WORDS denormal = AS(WORDS, AS(FLOATS, magnitude + (113u << 23)) - 0x1p-14f);
    return AS(FLOATS, (magnitude < 1u << 23 ? denormal : normal) | (wide & 0x8000) << 16);
}

HELPER HALF_BITS nearest_half(FLOATS x) {
    if (__clbake_has_half_conversion())
        return AS(HALF_BITS, CAST(VECTOR(half), x));
    FLOATS size = ABS(x);
    WORDS bits = AS(WORDS, size);
    WORDS normal = MIN((bits - (112u << 23) + 0xfff + (bits >> 13 & 1)) >> 13, (WORDS)0x7c00);
    // Floats from one half upward are spaced as the denormal halves are.
    WORDS denormal = AS(WORDS, size + 0.5f) - as_uint(0.5f);
    WORDS magnitude = size < 0x1p-14f ? denormal : x == x ? normal : (WORDS)0x7e00;
    return CAST(HALF_BITS, magnitude | (AS(WORDS, x) >> 16 & 0x8000));
}
