// has: scalar_reason: None
kernel void drain(global int *next, global int *data, int n) {
    for (int j; (j = atomic_inc(next)) < n;)
        data[j] *= 3;
}
