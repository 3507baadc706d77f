kernel void tiny(global int *out) { *out = VALUE; }
