// has: a loop waits for another work-item (spin-lock.cl:5)
// has: gang: [1, 1, 1]
kernel void locked(volatile global int *lock, global int *count) {
    int unlocked = 0;
    while (atomic_cmpxchg(lock, unlocked, 1) != unlocked) {}
    ++*count;
    atomic_xchg(lock, unlocked);
}
