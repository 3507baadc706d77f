// has: []
kernel void smooth(global float *data, int n) {
    float even[33], odd[33], *from = even, *to = odd;
    for (int k = 0; k <= n; k++)
        from[k] = data[4096 * k + get_global_id(0)];
    for (int round = 0; round < n; round++) {
        for (int k = 0; k < n - round; k++)
            to[k] = from[k] + from[k + 1];
        float *last = from;
        from = to, to = last;
    }
    data[get_global_id(0)] = from[0];
}
