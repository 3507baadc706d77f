// has: `missing` is declared but never defined (undefined.cl:3)
int missing(int n);
kernel void k(global int *x) { *x = missing(*x); }
