// has: fadd
// lacks: llvm.fma
kernel void norm(global const float *a, global float *out, int n) {
    float sum = 0;
    if (get_global_id(0) == 0) {
        for (int i = 0; i < n; i++) sum += a[i] * a[i];
        *out = sum;
    }
}
