// isa: avx512
// has: masked.store.v32i8
// has: masked.scatter
kernel void clip(global char *x, global int *marks) {
    char value = x[get_global_id(0)];
    if (value < 0) {
        x[get_global_id(0)] = 0;
        marks[-value] = 1;
    }
}
