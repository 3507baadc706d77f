// What the kernel compiler supplies. Everything else in the library is built on these.
#pragma once

#define PRIMITIVE __attribute__((const))

// `dim` is always a literal 0, 1 or 2.
PRIMITIVE size_t __clbake_global_id(uint dim);
PRIMITIVE size_t __clbake_local_id(uint dim);
PRIMITIVE size_t __clbake_group_id(uint dim);
PRIMITIVE size_t __clbake_global_size(uint dim);
PRIMITIVE size_t __clbake_local_size(uint dim);
PRIMITIVE size_t __clbake_num_groups(uint dim);
PRIMITIVE size_t __clbake_global_offset(uint dim);
PRIMITIVE size_t __clbake_work_dim(void);

// Waits for the whole work-group, and orders all of its memory accesses.
__attribute__((convergent)) void __clbake_barrier(void);

// Constants of the ISA. Where one is 0, its intrinsics would become calls into libm, so the library
// takes a software path that gives the same bits.
PRIMITIVE int __clbake_has_fma(void);             // llvm.fma
PRIMITIVE int __clbake_has_rounding(void);        // llvm.floor, ceil, trunc and rint
PRIMITIVE int __clbake_has_half_conversion(void); // fpext and fptrunc between half and float

// Whether arithmetic may take denormals for zero, by the ISA's nature or the build options.
PRIMITIVE int __clbake_may_flush(void);

// The identity: an image gives the address of its descriptor, and a sampler its bits.
#define UNWRAP(type) PRIMITIVE __attribute__((overloadable)) global const void *__clbake_unwrap(type);
#define UNWRAP_IMAGE(type) UNWRAP(read_only type) UNWRAP(write_only type)
UNWRAP(sampler_t)
UNWRAP_IMAGE(image1d_t)
UNWRAP_IMAGE(image1d_buffer_t)
UNWRAP_IMAGE(image1d_array_t)
UNWRAP_IMAGE(image2d_t)
UNWRAP_IMAGE(image2d_array_t)
UNWRAP_IMAGE(image3d_t)
