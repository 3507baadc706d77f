// One level of a breadth-first search, with few vertices in the frontier.
typedef struct { int first, count; } Vertex;
__kernel void visit_neighbours(__global const Vertex *vertices, __global const int *edges, __global char *frontier,
                               __global const char *seen, __global char *next, int n)
{
    int v = get_global_id(0);
    if (v < n && frontier[v]) {
        frontier[v] = 0;
        for (int e = vertices[v].first; e < vertices[v].first + vertices[v].count; e++)
            if (!seen[edges[e]])
                next[edges[e]] = 1;
    }
}
