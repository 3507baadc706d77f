kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }

kernel void sum(global int *out, global const int *a, global const int *b) {
    out[get_global_id(0)] = a[get_global_id(0)] + b[get_global_id(0)];
}

kernel void trap(global int *data, global int *nowhere) {
    data[0] = -1;
    *(volatile global int *)nowhere = 0;
}

kernel void spin(volatile global int *flag) {
    while (*flag == 0) {
    }
}

kernel void chatter(constant char *text) {
    printf("%03d %s|%-6.2s|%c %#lx %v3hlf\n", (int)get_global_id(0), "literal", text, text[1], 1ul << 40, (float3)(1, 2, 3));
}

kernel void sizes(global int *out) { out[get_global_id(0)] = get_local_size(0); }
