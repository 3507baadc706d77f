// has: gang: [1, 32, 1]
// has: []
kernel void scale(global float *m, int n) {
    int row = get_global_id(0), column = get_global_id(1);
    m[row * n + column] *= 2;
}
