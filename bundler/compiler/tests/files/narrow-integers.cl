// has: x i16> @llvm.abs
kernel void edges(global const uchar *in, global int *out) {
    int i = get_global_id(0);
    out[i] = abs(3 * in[i] - in[i + 1] - 2 * in[i + 2]);
}
