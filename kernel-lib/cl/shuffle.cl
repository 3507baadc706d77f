// shuffle and shuffle2.
// Types: char uchar short ushort int uint long ulong half float double
// Widths: all

#if N != 1 && N != 3
#define PICK(selector) x[mask selector & (vec_step(x) - 1)]
#define SHUFFLES(width)                                                                              \
    BUILTIN T shuffle(JOIN(S, width) x, U mask) { return (T)(ELEMENTS(PICK, COMMA)); }               \
    BUILTIN T shuffle2(JOIN(S, width) x, JOIN(S, width) y, U mask) {                                 \
        T from_x = shuffle(x, mask), from_y = shuffle(y, mask);                                      \
        return (mask & (U)width) != (U)0 ? from_y : from_x;                                          \
    }
SHUFFLES(2)
SHUFFLES(4)
SHUFFLES(8)
SHUFFLES(16)
#endif
