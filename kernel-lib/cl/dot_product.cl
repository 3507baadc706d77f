// cl_khr_integer_dot_product.

#define DOT(result, signs, first, second)                                                            \
    BUILTIN result dot_4x8packed_##signs##_##result(uint a, uint b) {                                \
        return __clbake_byte_dot(a, b, IS_SIGNED(first), IS_SIGNED(second));                         \
    }                                                                                                \
    BUILTIN result dot_acc_sat_4x8packed_##signs##_##result(uint a, uint b, result sum) {            \
        return add_sat(dot_4x8packed_##signs##_##result(a, b), sum);                                 \
    }                                                                                                \
    BUILTIN result dot(first##4 a, second##4 b) {                                                    \
        return dot_4x8packed_##signs##_##result(as_uint(a), as_uint(b));                             \
    }                                                                                                \
    BUILTIN result dot_acc_sat(first##4 a, second##4 b, result sum) { return add_sat(dot(a, b), sum); }
DOT(uint, uu, uchar, uchar)
DOT(int, ss, char, char)
DOT(int, us, uchar, char)
DOT(int, su, char, uchar)
