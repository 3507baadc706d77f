// isa: sse2
// has: fmul
// lacks: llvm.fma
kernel void saxpy(global float *y, float a) { y[get_global_id(0)] = a * y[get_global_id(0)] + 1; }
