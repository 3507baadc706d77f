// has: scalar_reason: None
kernel void add(volatile global uint *sum) {
    uint seen;
    do
        seen = *sum;
    while (atomic_cmpxchg(sum, seen, as_uint(as_float(seen) + 1)) != seen);
}
