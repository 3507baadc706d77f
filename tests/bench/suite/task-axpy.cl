// Written for an FPGA: a single work-item.
__kernel void task_axpy(float a, __global const float *x, __global float *y, int n)
{
    for (int i = 0; i < n; i++)
        y[i] += a * x[i];
}
