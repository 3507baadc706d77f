kernel void integers(global long *data) {
    long a = data[0], b = data[1];
    data[2] = a * b;
    data[3] = a / b;
    data[4] = a >> (b & 31);
    data[5] = (int)a % (int)b;
    data[6] = mul_hi((int)a, (int)b);
    data[7] = clz((int)b);
}

kernel void floats(global float *data) {
    data += get_global_id(0) * 10;
    float x = data[0];
    data[1] = fma(x, x, 1.0f);
    data[2] = x / 3.0f;
    data[3] = floor(x);
    data[4] = sqrt(x);
    data[5] = rsqrt(x);
    data[6] = exp(x);
    data[7] = log(x);
    data[8] = sin(x);
    data[9] = pow(x, 1.25f);
}
