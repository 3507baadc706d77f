// What the kernel compiler supplies. Everything else in the library is built on these.
#pragma once

#define PRIMITIVE __attribute__((const))
// The generic address space. The library is compiled without it, so that no pointer is generic unasked.
#define ANYWHERE __attribute__((address_space(4)))

// `dim` is always a literal 0, 1 or 2.
PRIMITIVE size_t __clbake_global_id(uint dim);
PRIMITIVE size_t __clbake_local_id(uint dim);
PRIMITIVE size_t __clbake_group_id(uint dim);
PRIMITIVE size_t __clbake_global_size(uint dim);
PRIMITIVE size_t __clbake_local_size(uint dim); // as enqueued
PRIMITIVE size_t __clbake_num_groups(uint dim);
PRIMITIVE size_t __clbake_global_offset(uint dim);
PRIMITIVE size_t __clbake_work_dim(void);

// Waits for the whole work-group, and orders all of its memory accesses.
__attribute__((convergent)) void __clbake_barrier(void);

// Whether the program allows a last work-group that is smaller than the others.
PRIMITIVE int __clbake_has_partial_groups(void);

// SPIR's number for the named address space that a pointer is in.
PRIMITIVE uint __clbake_space(const ANYWHERE void *pointer);

// Local memory for collectives: 16 bytes for each work-item, and 1 KiB more.
PRIMITIVE local void *__clbake_group_memory(void);

// A sub-group is 16 work-items in lockstep. Those that do not make a call count as `neutral`.
#define SUB_GROUP_SIZE 16u
PRIMITIVE uint __clbake_sub_group_id(void);
PRIMITIVE uint __clbake_lane(void);
__attribute__((convergent)) void __clbake_sub_group_barrier(void);
PRIMITIVE __attribute__((convergent)) uint __clbake_sub_group_ballot(int predicate);
enum { FOLD_add, FOLD_min, FOLD_max, FOLD_UNSIGNED = 4 };
#define LOCKSTEP(type)                                                                               \
    PRIMITIVE __attribute__((convergent, overloadable)) type __clbake_sub_group_reduce(type x, type neutral, int fold); \
    PRIMITIVE __attribute__((convergent, overloadable)) type __clbake_sub_group_scan(type x, type neutral, int fold); \
    PRIMITIVE __attribute__((convergent, overloadable)) type __clbake_sub_group_shuffle(type x, uint lane);
LOCKSTEP(int) LOCKSTEP(uint) LOCKSTEP(long) LOCKSTEP(ulong) LOCKSTEP(float) LOCKSTEP(double)

// The sum of the products of four bytes. The signs are literals.
PRIMITIVE uint __clbake_byte_dot(uint a, uint b, int a_is_signed, int b_is_signed);

// Constants of the ISA. Where one is 0, its intrinsics would become calls into libm, so the library
// takes a software path that gives the same bits.
PRIMITIVE int __clbake_has_fma(void);             // llvm.fma
PRIMITIVE int __clbake_has_rounding(void);        // llvm.floor, ceil, trunc and rint
PRIMITIVE int __clbake_has_half_conversion(void); // fpext and fptrunc between half and float

// Whether arithmetic may take denormals for zero, by the ISA's nature or the build options.
PRIMITIVE int __clbake_may_flush(void);

// The identity: an image gives the address of its descriptor, and a sampler its bits.
#define UNWRAP(type) PRIMITIVE __attribute__((overloadable)) global const void *__clbake_unwrap(type);
#define UNWRAP_IMAGE(type) UNWRAP(read_only type) UNWRAP(write_only type) UNWRAP(read_write type)
UNWRAP(sampler_t)
UNWRAP_IMAGE(image1d_t)
UNWRAP_IMAGE(image1d_buffer_t)
UNWRAP_IMAGE(image1d_array_t)
UNWRAP_IMAGE(image2d_t)
UNWRAP_IMAGE(image2d_array_t)
UNWRAP_IMAGE(image3d_t)
