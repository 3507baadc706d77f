// Copies are interleaved, so one index for the gang is one vector.
// has: private_memory_bytes: 400
// has: []
kernel void table(global float *x, int n, int pick) {
    float own[100];
    for (int k = 0; k < n; k++)
        own[k] = x[get_global_id(0)] + k;
    x[get_global_id(0)] = own[pick];
}
