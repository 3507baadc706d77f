// has: bytes of private memory a work-item, and the device allows 65536
kernel void k(global int *x) {
    int big[100000];
    big[x[0]] = 1;
    x[1] = big[x[2]];
}
