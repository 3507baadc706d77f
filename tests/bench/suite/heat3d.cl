#define AT(x, y, z) in[((z) * n + (y)) * n + (x)]

__kernel void heat3d(__global const double *in, __global double *out, int n, double rate)
{
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x >= n || y >= n || z >= n)
        return;
    double around = AT(max(x - 1, 0), y, z) + AT(min(x + 1, n - 1), y, z)
                  + AT(x, max(y - 1, 0), z) + AT(x, min(y + 1, n - 1), z)
                  + AT(x, y, max(z - 1, 0)) + AT(x, y, min(z + 1, n - 1));
    out[(z * n + y) * n + x] = AT(x, y, z) + rate * (around - 6.0 * AT(x, y, z));
}
