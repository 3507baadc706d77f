// What the hardware supplies, and what it does better than kernel-lib.

#define INTRINSIC(name) __asm("llvm.nvvm." name)
#define OVERLOAD __attribute__((overloadable))

#define BY_DIMENSION(primitive, register)                                                            \
    uint register##_x(void) INTRINSIC("read.ptx.sreg." #register ".x");                              \
    uint register##_y(void) INTRINSIC("read.ptx.sreg." #register ".y");                              \
    uint register##_z(void) INTRINSIC("read.ptx.sreg." #register ".z");                              \
    size_t primitive(uint dim) { return dim == 0 ? register##_x() : dim == 1 ? register##_y() : register##_z(); }

BY_DIMENSION(__clbake_local_id, tid)
BY_DIMENSION(__clbake_group_id, ctaid)
BY_DIMENSION(__clbake_local_size, ntid)
BY_DIMENSION(__clbake_num_groups, nctaid)

void synchronise(uint barrier) INTRINSIC("barrier.cta.sync.aligned.all");
void __clbake_barrier(void) { synchronise(0); }

// The default fence would also order against the host.
void fence_group(void) INTRINSIC("membar.cta");
void fence_device(void) INTRINSIC("membar.gl");
#define FENCE(name)                                                                                  \
    OVERLOAD void name(cl_mem_fence_flags flags) { flags & CLK_GLOBAL_MEM_FENCE ? fence_device() : fence_group(); }
FENCE(mem_fence)
FENCE(read_mem_fence)
FENCE(write_mem_fence)

#define APPROXIMATE(name, instruction)                                                               \
    float name##_instruction(float) INTRINSIC(instruction);                                          \
    OVERLOAD float name(float x) { return name##_instruction(x); }
APPROXIMATE(native_sin, "sin.approx.f")
APPROXIMATE(native_cos, "cos.approx.f")
APPROXIMATE(native_exp2, "ex2.approx.f32")
APPROXIMATE(native_log2, "lg2.approx.f")
APPROXIMATE(native_sqrt, "sqrt.approx.f")
APPROXIMATE(native_rsqrt, "rsqrt.approx.f")
OVERLOAD float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
OVERLOAD float native_log(float x) { return native_log2(x) * M_LN2_F; }

float divide_instruction(float, float) INTRINSIC("div.approx.f");
OVERLOAD float native_divide(float x, float y) { return divide_instruction(x, y); }
OVERLOAD float native_recip(float x) { return divide_instruction(1, x); }

// The instruction is within the 2 ulp that OpenCL allows.
OVERLOAD float rsqrt(float x) { return native_rsqrt(x); }

// kernel-lib's exchanges order other accesses too. OpenCL does not ask for that, and here it is slow.
#define EXCHANGES(type, space)                                                                       \
    OVERLOAD type atomic_xchg(volatile space type *p, type value) {                                  \
        return __atomic_exchange_n(p, value, __ATOMIC_RELAXED);                                      \
    }                                                                                                \
    OVERLOAD type atomic_cmpxchg(volatile space type *p, type expected, type value) {                \
        __atomic_compare_exchange_n(p, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
        return expected;                                                                             \
    }
EXCHANGES(int, global)
EXCHANGES(uint, global)
EXCHANGES(int, local)
EXCHANGES(uint, local)
