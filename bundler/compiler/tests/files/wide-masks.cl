// has: phi <8 x i32>
// lacks: phi <8 x i1>
kernel void escape(global float *x) {
    float z = x[get_global_id(0)];
    while (z < 100)
        z = z * z + 1;
    x[get_global_id(0)] = z;
}
