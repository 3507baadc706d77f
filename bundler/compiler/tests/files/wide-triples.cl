// LLVM's AVX-512 back end crashed on these.
// isa: avx512
// has: gang: [64, 1, 1]
// lacks: shufflevector <3 x
kernel void of_long(volatile long3 a) {}
kernel void of_double(volatile double3 a) {}
