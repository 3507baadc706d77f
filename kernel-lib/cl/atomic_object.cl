// OpenCL C 3.0's functions on atomic types. Each is relaxed or else sequentially consistent.
// Types: int uint long ulong float double
// Branches: keep

#define OBJECT(space) volatile space JOIN(atomic_, S) *object
#define WORD(space) (space U *)object

// The compiler may put off a relaxed addition, which a host that watches shared memory would notice.
#define STRENGTH(order, is_watched) (order == memory_order_relaxed && !(is_watched) ? __ATOMIC_RELAXED : __ATOMIC_SEQ_CST)
#define FORMS_WITH(orders, result, name, body, ...)                                                  \
    BUILTIN result name(__VA_ARGS__) { WITH_STRENGTH(__ATOMIC_SEQ_CST, body) }                       \
    BUILTIN result name##_explicit(__VA_ARGS__, UNPACK orders) { WITH_STRENGTH(STRENGTH(order, false), body) } \
    BUILTIN result name##_explicit(__VA_ARGS__, UNPACK orders, memory_scope scope) {                 \
        WITH_STRENGTH(STRENGTH(order, scope == memory_scope_all_devices), body)                      \
    }
#define FORMS(...) FORMS_WITH((memory_order order), __VA_ARGS__)
#define WITH_STRENGTH(value, body) __attribute__((unused)) int strength = value; body;
#define UNPACK(...) __VA_ARGS__

#define COMPARE(name, space, expected_space)                                                         \
    FORMS_WITH((memory_order order, memory_order failure), bool, name,                               \
          return __atomic_compare_exchange_n(WORD(space), (expected_space U *)expected, AS(U, value), false, \
                                             __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST),                    \
          OBJECT(space), expected_space S *expected, S value)
#define COMPARES(space, expected_space)                                                              \
    COMPARE(atomic_compare_exchange_strong, space, expected_space)                                   \
    COMPARE(atomic_compare_exchange_weak, space, expected_space)

#define COMMON(space)                                                                                \
    BUILTIN void atomic_init(OBJECT(space), S value) { *WORD(space) = AS(U, value); }                \
    FORMS(S, atomic_load, return AS(S, __atomic_load_n(WORD(space), strength)), OBJECT(space))       \
    FORMS(void, atomic_store, __atomic_store_n(WORD(space), AS(U, value), strength),                 \
          OBJECT(space), S value)                                                                    \
    FORMS(S, atomic_exchange,                                                                        \
          return AS(S, __atomic_exchange_n(WORD(space), AS(U, value), strength)), OBJECT(space), S value)
#define NAMED(space) COMMON(space) COMPARES(space, global) COMPARES(space, local) COMPARES(space, private)
NAMED(global)
NAMED(local)
COMMON(ANYWHERE)
COMPARES(ANYWHERE, ANYWHERE)

#if !IS_REAL(S)
#define FETCH_IN(space, name, operand)                                                               \
    FORMS(S, name, return __##name((space S *)object, (S)value, strength), OBJECT(space),            \
          operand value)
// Operands of both signs, as atomic_uintptr_t takes a ptrdiff_t.
#define FETCH_SIGNS(space, name) FETCH_IN(space, name, I) FETCH_IN(space, name, U)
#define FETCH(name) FETCH_SIGNS(global, name) FETCH_SIGNS(local, name) FETCH_SIGNS(ANYWHERE, name)
FETCH(atomic_fetch_add)
FETCH(atomic_fetch_sub)
FETCH(atomic_fetch_min)
FETCH(atomic_fetch_max)
FETCH(atomic_fetch_and)
FETCH(atomic_fetch_or)
FETCH(atomic_fetch_xor)

#if IS_SIGNED(S) && BITS(S) == 32
// atomic_flag is atomic_int.
#define FLAG(space)                                                                                  \
    FORMS(bool, atomic_flag_test_and_set, return atomic_exchange(object, 1), OBJECT(space))          \
    FORMS(void, atomic_flag_clear, atomic_store(object, 0), OBJECT(space))
FLAG(global)
FLAG(local)
FLAG(ANYWHERE)
#endif
#endif
