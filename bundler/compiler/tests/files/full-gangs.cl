// has: load <32 x float>
kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }
