// Channels are stored together, and no vector of three registers crosses a branch.
// has: []
// lacks: phi <96 x i8>
// lacks: phi <24 x i8>
kernel void swap(global const uchar *in, global uchar *out) {
    int i = 3 * get_global_id(0);
    out[i] = in[i + 2];
    out[i + 1] = in[i + 1];
    out[i + 2] = in[i];
}
