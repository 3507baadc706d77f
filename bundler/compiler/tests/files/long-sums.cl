// has: llvm.vector.reduce.add
kernel void chunks(global const int *in, global int *out, int n) {
    int sum = 0;
    for (int i = get_global_id(0) * n; i < (get_global_id(0) + 1) * n; i++)
        sum += in[i];
    out[get_global_id(0)] = sum;
}
