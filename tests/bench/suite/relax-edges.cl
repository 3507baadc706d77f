// One round of Bellman-Ford over the active vertices.
__kernel void relax_edges(__global const int *first_edge, __global const int *targets, __global const int *weights,
                          __global const uchar *active, __global const int *distances, __global int *next, int n)
{
    int vertex = get_global_id(0);
    if (vertex >= n || !active[vertex])
        return;
    for (int e = first_edge[vertex]; e < first_edge[vertex + 1]; e++)
        atomic_min(&next[targets[e]], distances[vertex] + weights[e]);
}
