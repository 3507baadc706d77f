// has: calls `sinf`, which the device does not have
kernel void k(global float *x) { *x = __builtin_elementwise_sin(*x); }
