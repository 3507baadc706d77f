global int counter = 5, zeros[3000], table[] = {10, 20, 30, 40};
#ifdef __SPIRV__
// clang 22 writes an offset in an initialiser wrongly.
global int third = 30;
#define THIRD third
#else
#define THIRD table[2]
#endif
global struct { char pad; global int *inside; float4 wide; } links = {1, &THIRD, (float4)(1, 2, 3, 4)};
global int *constant fixed = &counter;
global atomic_int hits = ATOMIC_VAR_INIT(0);

kernel void count(global int *out) {
    static global long calls = 100;
    out[0] = counter++, out[1] = (*links.inside)++ + zeros[2999]++, out[2] = *fixed + links.wide.z, out[3] = calls++;
}

kernel void hit(global int *order) {
    order[atomic_fetch_add(&hits, 1)] = 1 + get_global_id(0) + table[get_global_id(0) % 2];
}

int describe(int *p) { return *p * 8 + (to_global(p) == p) + 2 * (to_local(p) == p) + 4 * (to_private(p) == p); }

kernel void spaces(global int *out, local int *given) {
    local int declared[64];
    int i = get_local_id(0), own[3] = {1, 1, 1};
    global int *mine = out + 3 * get_global_id(0);
    *mine = 2, declared[i] = 3, given[i] = 4;
    int *all[] = {&own[i % 3], mine, &declared[i], &given[i], &table[1]};
    int *chosen = all[i % 5];
    barrier(CLK_LOCAL_MEM_FENCE);
    float fraction = fract(2.5f, (float *)&own[(i + 1) % 3]);
    mine[1] = describe(chosen), mine[2] = describe(own + i % 3) + 100 * describe(given + i) + 20000 * fraction;
    *chosen = i % 5 == 4 ? *chosen : 9;
    *mine += 10 * own[i % 3] + 100 * declared[i] + 1000 * given[i];
}

kernel void take_turns(global atomic_int *lock, global int *total) {
    int open;
    do
        open = 0;
    while (!atomic_compare_exchange_weak_explicit(lock, &open, 1, memory_order_acquire, memory_order_relaxed));
    *total += get_global_id(0);
    atomic_store_explicit(lock, 0, memory_order_release);
}

kernel void meet_host(global atomic_int *asked, global atomic_int *answered) {
    atomic_fetch_add_explicit(asked, 1, memory_order_relaxed, memory_scope_all_devices);
    if (get_global_id(0) == 0)
        while (!atomic_load(answered)) {}
}

typedef struct Node { global struct Node *next; global int *total; int value; } Node;

// `total` may be reached through a node too.
kernel void walk(global Node *nodes, global int *totals) {
    int i = get_global_id(0);
    for (global Node *node = nodes + i; node; node = node->next) {
        totals[i] += node->value;
        *nodes[i].total *= 2;
    }
}

kernel void look_back(global const uchar *middle, global const int *steps, global int *out) {
    long i = get_global_id(0);
    out[i] = i % 3 ? middle[steps[i] * 3L - i] : 0;
    if (steps[i] & 1)
        out[i] += 1000 * middle[(int)i - 100];
}

kernel void brighten(read_write image2d_t image) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(image, at, read_imagei(image, at) + get_image_width(image));
    atomic_work_item_fence(CLK_IMAGE_MEM_FENCE, memory_order_acq_rel, memory_scope_work_item);
    write_imagei(image, at, read_imagei(image, at) * 2);
}
