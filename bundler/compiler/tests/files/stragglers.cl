// has: llvm.ctpop
kernel void search(global const int2 *nodes, global const int *keys, global int *found) {
    int key = keys[get_global_id(0)], stack[32], depth = 0, count = 0;
    for (stack[depth++] = 0; depth;) {
        int2 node = nodes[stack[--depth]];
        count++;
        if (node.x < key)
            stack[depth++] = node.y, stack[depth++] = node.y + 1;
    }
    found[get_global_id(0)] = count;
}
