__kernel void binary_search(__global const int *sorted, int n, __global const int *keys, __global int *found)
{
    int key = keys[get_global_id(0)];
    int low = 0, high = n - 1, at = -1;
    while (low <= high) {
        int middle = (low + high) / 2;
        if (sorted[middle] == key) {
            at = middle;
            break;
        }
        if (sorted[middle] < key)
            low = middle + 1;
        else
            high = middle - 1;
    }
    found[get_global_id(0)] = at;
}
