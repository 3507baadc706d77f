// OpenCL C 3.0's functions on atomic types. All are sequentially consistent across the device, which
// satisfies every order and scope.
// Types: int uint long ulong float double

#define OBJECT(space) volatile space JOIN(atomic_, S) *object
#define WORD(space) (space U *)object
#define ORDER memory_order order
#define ORDERS memory_order success, memory_order failure

#define FORMS(result, name, orders, body, ...)                                                       \
    BUILTIN result name(__VA_ARGS__) { body; }                                                       \
    BUILTIN result name##_explicit(__VA_ARGS__, orders) { body; }                                    \
    BUILTIN result name##_explicit(__VA_ARGS__, orders, memory_scope scope) { body; }

#define COMPARE(name, space, expected_space)                                                         \
    FORMS(bool, name, ORDERS,                                                                        \
          return __atomic_compare_exchange_n(WORD(space), (expected_space U *)expected, AS(U, value), false, \
                                             __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST),                    \
          OBJECT(space), expected_space S *expected, S value)
#define COMPARES(space, expected_space)                                                              \
    COMPARE(atomic_compare_exchange_strong, space, expected_space)                                   \
    COMPARE(atomic_compare_exchange_weak, space, expected_space)

#define COMMON(space)                                                                                \
    BUILTIN void atomic_init(OBJECT(space), S value) { *WORD(space) = AS(U, value); }                \
    FORMS(S, atomic_load, ORDER, return AS(S, __atomic_load_n(WORD(space), __ATOMIC_SEQ_CST)), OBJECT(space)) \
    FORMS(void, atomic_store, ORDER, __atomic_store_n(WORD(space), AS(U, value), __ATOMIC_SEQ_CST),  \
          OBJECT(space), S value)                                                                    \
    FORMS(S, atomic_exchange, ORDER,                                                                 \
          return AS(S, __atomic_exchange_n(WORD(space), AS(U, value), __ATOMIC_SEQ_CST)), OBJECT(space), S value) \
    COMPARES(space, global) COMPARES(space, local) COMPARES(space, private)
COMMON(global)
COMMON(local)

#if !IS_REAL(S)
#define FETCH_IN(space, name, operand)                                                               \
    FORMS(S, name, ORDER, return __##name((space S *)object, (S)value, __ATOMIC_SEQ_CST), OBJECT(space), \
          operand value)
// Operands of both signs, as atomic_uintptr_t takes a ptrdiff_t.
#define FETCH(name)                                                                                  \
    FETCH_IN(global, name, I) FETCH_IN(global, name, U) FETCH_IN(local, name, I) FETCH_IN(local, name, U)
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
    FORMS(bool, atomic_flag_test_and_set, ORDER, return atomic_exchange(object, 1), OBJECT(space))   \
    FORMS(void, atomic_flag_clear, ORDER, atomic_store(object, 0), OBJECT(space))
FLAG(global)
FLAG(local)
#endif
#endif
