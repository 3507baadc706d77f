// has: waits for another work-item (hidden-spins.cl:6)
// has: waits for another work-item (hidden-spins.cl:14)
// has: waits for another work-item (hidden-spins.cl:22)
kernel void indexed_lock(global const int *keys, global int *locks, global int *sums) {
    int i = get_global_id(0);
    while (atomic_cmpxchg(&locks[keys[i]], 0, 1) != 0) {}
    sums[keys[i]] += i;
    atomic_xchg(&locks[keys[i]], 0);
}

kernel void after_earlier_items(volatile global int *ready, global int *out) {
    int i = get_global_id(0), sum = 1;
    for (int j = max(i - 3, 0); j < i;)
        if (ready[j])
            sum += out[j++];
    out[i] = sum, ready[i] = 1;
}

kernel void busy_slots(volatile global int *states, volatile global int *keys) {
    int key = get_global_id(0) % 9, at = key & 3;
    for (;;) {
        int state = atomic_cmpxchg(&states[at], 0, 1);
        if (state == 0)
            keys[at] = key, atomic_xchg(&states[at], 2);
        if (state == 0 || (state == 2 && keys[at++] == key))
            break;
    }
}
