// has: launch_flags: 1
kernel void histogram(global const uchar *in, global int *bins) { atomic_inc(&bins[in[get_global_id(0)]]); }
