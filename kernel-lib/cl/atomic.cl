// OpenCL C 1.x's atomic_ and atom_ functions.
// Types: int uint long ulong float

// Programs build locks from the two exchanges without fences, so those order other accesses too.
#define EXCHANGE(prefix, space)                                                                      \
    BUILTIN S prefix##xchg(volatile space S *p, S value) {                                           \
        return AS(S, __atomic_exchange_n((space U *)p, AS(U, value), __ATOMIC_ACQ_REL));             \
    }

#define FETCH(space, name, operation)                                                                \
    BUILTIN S name(volatile space S *p, S value) { return operation(UNMARKED(space), value, __ATOMIC_RELAXED); }
#define UNMARKED(space) (space S *)p

#define INTEGER_ATOMICS(prefix, space)                                                               \
    EXCHANGE(prefix, space)                                                                          \
    FETCH(space, prefix##add, __atomic_fetch_add)                                                    \
    FETCH(space, prefix##sub, __atomic_fetch_sub)                                                    \
    FETCH(space, prefix##min, __atomic_fetch_min)                                                    \
    FETCH(space, prefix##max, __atomic_fetch_max)                                                    \
    FETCH(space, prefix##and, __atomic_fetch_and)                                                    \
    FETCH(space, prefix##or, __atomic_fetch_or)                                                      \
    FETCH(space, prefix##xor, __atomic_fetch_xor)                                                    \
    BUILTIN S prefix##inc(volatile space S *p) { return prefix##add(p, (S)1); }                      \
    BUILTIN S prefix##dec(volatile space S *p) { return prefix##sub(p, (S)1); }                      \
    BUILTIN S prefix##cmpxchg(volatile space S *p, S expected, S value) {                            \
        __atomic_compare_exchange_n(UNMARKED(space), &expected, value, false, __ATOMIC_ACQ_REL,      \
                                    __ATOMIC_ACQUIRE);                                               \
        return expected;                                                                             \
    }

#if IS_REAL(S)
EXCHANGE(atomic_, global)
EXCHANGE(atomic_, local)
#else
INTEGER_ATOMICS(atom_, global)
INTEGER_ATOMICS(atom_, local)
#if BITS(S) == 32
INTEGER_ATOMICS(atomic_, global)
INTEGER_ATOMICS(atomic_, local)
#endif
#endif
