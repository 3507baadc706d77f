// has: splat (i64 3)
// lacks: splat (i64 10)
kernel void tenfold(global ulong *x) { x[get_global_id(0)] *= 10; }
