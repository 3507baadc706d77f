// The stores to a buffer cannot change the local table, so its entry is read once and the sum folds away.
// has: i32 1234
kernel void twice(global int *out, local int *table) {
    int before = table[0];
    out[get_global_id(0)] = 1;
    out[get_global_id(0) + 4096] = table[0] - before + 1234;
}
