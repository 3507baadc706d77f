// isa: bit-select
// has: llvm.vector.reduce.umax
kernel void steps(global uint *counts) {
    uint count = 0;
    for (uint n = counts[get_global_id(0)]; n != 1; count++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    counts[get_global_id(0)] = count;
}
