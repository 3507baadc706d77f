// Between the levels of a breadth-first search: the few vertices just reached become the frontier.
__kernel void advance_frontier(__global char *reached, __global char *frontier, __global char *seen,
                               __global char *more, int n)
{
    int v = get_global_id(0);
    if (v < n && reached[v]) {
        frontier[v] = seen[v] = 1;
        reached[v] = 0;
        *more = 1;
    }
}
