// Vector overloads of heavy functions. Included once for each width.
//
// Each step takes the first part of a vector and shifts its result in at the far end. Up to four
// elements, a part is a scalar and the steps are written out. Wider vectors loop over parts of four,
// which bounds the inlined code.

#undef PART
#undef FIRST
#undef STEPS
#if N <= 4
#define PART(type) type
#define FIRST(x) x.s0
#define STEPS(...) JOIN(STEPS_, N)(__VA_ARGS__)
#else
#define PART(type) JOIN(type, 4)
#define FIRST(x) x.s0123
#define STEPS(...) _Pragma("nounroll") for (int step = 0; step < N / 4; step++) { __VA_ARGS__; }
#endif

#undef VECTORS_ONLY
#if N == 1
#define VECTORS_ONLY(...)
#else
#define VECTORS_ONLY(...) __VA_ARGS__
#endif

#define STEPS_2(...) { __VA_ARGS__; } { __VA_ARGS__; }
#define STEPS_3(...) STEPS_2(__VA_ARGS__) { __VA_ARGS__; }
#define STEPS_4(...) STEPS_3(__VA_ARGS__) { __VA_ARGS__; }
#define REST_2(x) x.s1
#define REST_3(x) x.s12
#define REST_4(x) x.s123
#define REST_8(x) x.hi
#define REST_16(x) x.s4567, x.hi
#define SHIFT_IN(x, part) x = (__typeof__(x))(JOIN(REST_, N)(x), part)
#define ROTATE(x) SHIFT_IN(x, FIRST(x))

#define EXPAND_UNARY(name)                                                                           \
    VECTORS_ONLY(BUILTIN T name(T x) {                                                               \
        STEPS(SHIFT_IN(x, name(FIRST(x))))                                                           \
        return x;                                                                                    \
    })

#define EXPAND_BINARY(name, second)                                                                  \
    VECTORS_ONLY(BUILTIN T name(T x, VECTOR(second) y) {                                             \
        STEPS(SHIFT_IN(x, name(FIRST(x), FIRST(y))); ROTATE(y))                                      \
        return x;                                                                                    \
    })

// Given the overload that writes a second result to private memory, defines those for `space`.
#define FORWARD_OUTPUT(space, name, type, parameters, ...)                                           \
    BUILTIN T name(UNPACK parameters, space VECTOR(type) *out) {                                     \
        VECTOR(type) second;                                                                         \
        T first = name(__VA_ARGS__, &second);                                                        \
        *out = second;                                                                               \
        return first;                                                                                \
    }
#define UNPACK(...) __VA_ARGS__

// `rotations` advances the inputs other than x.
#define EXPAND_WITH_OUTPUT(name, type, parameters, arguments, parts, rotations)                      \
    VECTORS_ONLY(BUILTIN T name(UNPACK parameters, private VECTOR(type) *out) {                      \
        VECTOR(type) second = 0;                                                                     \
        STEPS(PART(type) part; SHIFT_IN(x, name(UNPACK parts, &part)); SHIFT_IN(second, part); rotations) \
        *out = second;                                                                               \
        return x;                                                                                    \
    })                                                                                               \
    FORWARD_OUTPUT(global, name, type, parameters, UNPACK arguments)                                 \
    FORWARD_OUTPUT(ANYWHERE, name, type, parameters, UNPACK arguments)                               \
    FORWARD_OUTPUT(local, name, type, parameters, UNPACK arguments)

#define EXPAND_UNARY_WITH_OUTPUT(name, type) EXPAND_WITH_OUTPUT(name, type, (T x), (x), (FIRST(x)), )
