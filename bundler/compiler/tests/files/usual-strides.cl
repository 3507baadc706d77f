// has: []
kernel void axpy(global const float *x, global float *y, int incx, int incy) {
    int i = get_global_id(0);
    y[i * incy] += 2 * x[i * incx];
}
