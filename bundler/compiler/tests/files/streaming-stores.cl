// has: !nontemporal
// has: launch_flags: 2
kernel void copy(global const float *in, global float *out) { out[get_global_id(0)] = in[get_global_id(0)]; }
