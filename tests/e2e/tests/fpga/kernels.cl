kernel void empty(void) {}

kernel void saxpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}

kernel void add(global uint *words, uint amount) { words[get_global_id(0)] += amount; }

kernel void iterate(global float *values, uint steps) {
    float x = values[get_global_id(0)];
    while (steps--)
        x = 3.5f * x * (1 - x);
    values[get_global_id(0)] = x;
}

kernel void arithmetic(global const float *in, global float8 *out) {
    size_t i = get_global_id(0), n = get_global_size(0);
    float a = in[i], b = in[i + n], c = in[i + 2 * n];
    out[i] = (float8)(a + b, a - b, a * b, fma(a, b, c), a / b, sqrt(a), as_int(a), (a < b) + 2 * !(a >= b) + 4 * (a == c));
}

kernel void wide(global ulong *values, ulong divisor) {
    ulong value = values[get_global_id(0)];
    values[get_global_id(0)] = value / divisor + mul_hi(value, divisor) + (value << 37);
}

kernel void dots(global const char4 *a, global const char4 *b, global int *out) {
#ifdef dot4
    out[get_global_id(0)] = dot4(a[get_global_id(0)], b[get_global_id(0)]);
#endif
}

kernel void reverse(global uint *words, local uint *shared) {
    shared[get_local_id(0)] = words[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    words[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void atomics(global int *cells, global int *tickets) {
    int id = get_global_id(0);
    tickets[atomic_inc(&cells[0])] = 1;
    atomic_sub(&cells[1], id);
    atomic_max(&cells[2], id);
    atomic_min(&cells[3], -id);
    atomic_or(&cells[4], 1 << id % 31);
    atomic_and(&cells[5], ~(1 << id % 30));
    atomic_xor(&cells[6], id * id);
    // The load after the atomic must not find the line that the load before it left.
    global int *own = &tickets[get_global_size(0) + id];
    int before = *own;
    atomic_add(own, 5);
    mem_fence(CLK_LOCAL_MEM_FENCE);
    *own = before + 2 * own[id >> 20];
}

// Each work-item is a group of its own.
kernel void locked(global int *lock, global int *count) {
    while (atomic_cmpxchg(lock, 0, 1) != 0) {}
    *count += 1;
    atomic_xchg(lock, 0);
}

// Two groups take turns, which only works if each sees the other's stores.
kernel void converse(volatile global int *turn, global int *sum) {
    for (int round = get_global_id(0); round < 10; round += 2) {
        while (*turn != round) {}
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        *sum += round;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        *turn = round + 1;
    }
}

kernel void greet(void) { printf("%s %v2d %.2f %lx\n", "overlay", (int2)(3, -4), 2.5f, 1UL << 40); }

// Each takes a page of code memory, and has addresses that must move with it.
constant uint FIRST[] = {2, 3, 5, 7}, SECOND[] = {11, 13, 17, 19};
constant uint *constant TABLES[] = {FIRST, SECOND};
#define LOOK_UP(n) kernel void look_up_##n(global uint *word) { *word = TABLES[*word & 1][*word >> 1 & 3] * 1##n; }
#define EIGHT(n) LOOK_UP(n##0) LOOK_UP(n##1) LOOK_UP(n##2) LOOK_UP(n##3) LOOK_UP(n##4) LOOK_UP(n##5) LOOK_UP(n##6) LOOK_UP(n##7)
EIGHT(0) EIGHT(1) EIGHT(2) EIGHT(3) EIGHT(4)

kernel void poke(global uchar *base, int offset) { *(global uint *)(base + offset) = 1; }

kernel void spin(volatile global uint *word) {
    while (*word != 0xdeadbeef)
        word[1]++;
}
