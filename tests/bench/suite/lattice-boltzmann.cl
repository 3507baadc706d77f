// One D2Q9 step on a periodic grid: pull from the neighbours, then collide.
__constant int step_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int step_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant float weight[9] = {4.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9,
                              1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

__kernel void lattice_boltzmann(__global const float *in, __global float *out, int nx, int ny, float omega)
{
    int x = get_global_id(0), y = get_global_id(1);
    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int k = 0; k < 9; k++) {
        int sx = x - step_x[k], sy = y - step_y[k];
        sx = sx < 0 ? nx - 1 : sx == nx ? 0 : sx;
        sy = sy < 0 ? ny - 1 : sy == ny ? 0 : sy;
        f[k] = in[(k * ny + sy) * nx + sx];
        density += f[k];
        ux += step_x[k] * f[k];
        uy += step_y[k] * f[k];
    }
    ux /= density;
    uy /= density;
    for (int k = 0; k < 9; k++) {
        float along = 3.0f * (step_x[k] * ux + step_y[k] * uy);
        float rest = weight[k] * density * (1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy));
        out[(k * ny + y) * nx + x] = f[k] + omega * (rest - f[k]);
    }
}
