// has: prints: true
// has: scalar_reason: None
kernel void greet(void) { printf("%v2d\n", (int2)get_global_id(0)); }
