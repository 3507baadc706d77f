// has: load <32 x float>
// lacks: masked.load.v32f32
kernel void guarded(global float *x, int n) {
    int i = get_global_id(0);
    if (i < n)
        x[i] *= 2;
}
