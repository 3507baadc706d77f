// has: gang: [8, 1, 1]
kernel void vote(global const uchar *edges, global int *votes, int angles) {
    int x = get_global_id(0);
    if (edges[x])
        for (int angle = 0; angle < angles; angle++)
            atomic_inc(&votes[512 * angle + (x * angle >> 7 & 511)]);
}
