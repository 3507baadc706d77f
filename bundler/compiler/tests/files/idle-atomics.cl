// has: a gather
// has: atomicrmw min
kernel void relax(global int *best, global const int *to) { atomic_min(&best[to[get_global_id(0)]], 7); }
