kernel void greet(global const int *data) {
    printf("%s %d %.1f %v2d\n", "hello", data[0], 1.5f, (int2)(data[0], 8));
}
