// has: load <32 x float>
kernel void strides(global float *x, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        x[i] *= 2;
}
