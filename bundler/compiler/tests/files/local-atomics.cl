// has: an atomic runs for one work-item at a time
// lacks: atomicrmw
kernel void count(local int *bins, global const int *which) { atomic_inc(&bins[which[get_global_id(0)]]); }
