// has: kernel `k` needs 400000 bytes of local memory, and the device allows 65536
kernel void k(global int *x) {
    local int big[100000];
    big[*x] = 1;
}
