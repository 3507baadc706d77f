// has: scalar_reason: None
kernel void smear(global const int *in, global int *out, int n) {
    int i = get_global_id(0), sum = 0;
    for (int r = 0; r < n; r++) {
        if (i + r < n) {
            int own = in[i + r];
            for (int j = 0; j < 1000; j++)
                sum = sum * 3 + (own ^ in[j]);
        }
    }
    out[i] = sum;
}
