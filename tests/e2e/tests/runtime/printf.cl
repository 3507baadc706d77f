kernel void doubles(global const double *values) {
    double x = values[get_global_id(0)];
    printf("%f %e %g %a|%.0f %.0e %.0g %.0a|%#.0f %#g %#.3a|%.17g %.40e %.30f|%+012.3f % -14.2E %20G %015A\n",
           x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x, x);
}

kernel void longs(global const long *values) {
    long x = values[get_global_id(0)];
    int n = x;
    printf("%ld %lu %#lx %#lo|%hhd %hhu %hd %hX|%+i % d %08d %-8d %.0d %12.5d %#.0o %#010x\n",
           x, x, x, x, n, n, n, n, n, n, n, n, n, n, n, n);
}

kernel void others(global int *results) {
    results[0] = printf("%.1v4hlf %v2hhd %#v3hx %4v2ld %v2lg\n", (float4)(1, 2.25f, -3, 0.75f), (char2)(-1, 7),
                        (ushort3)(1, 0, 65535), (long2)(-5, 6), (double2)(1e100, 0.5));
    results[1] = printf("%s|%5s|%-5s|%.2s|%3c|100%%\n", "text", "ab", "ab", "abc", 'x');
    results[2] = printf("lost %9999999999d\n", 1);
}
