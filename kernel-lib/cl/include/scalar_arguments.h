// The common functions that take a scalar beside a vector.

#if N > 1
BUILTIN T fmax(T x, S y) { return fmax(x, (T)y); }
BUILTIN T fmin(T x, S y) { return fmin(x, (T)y); }
BUILTIN T max(T x, S y) { return max(x, (T)y); }
BUILTIN T min(T x, S y) { return min(x, (T)y); }
BUILTIN T clamp(T x, S low, S high) { return clamp(x, (T)low, (T)high); }
BUILTIN T mix(T x, T y, S a) { return mix(x, y, (T)a); }
BUILTIN T step(S edge, T x) { return step((T)edge, x); }
BUILTIN T smoothstep(S edge0, S edge1, T x) { return smoothstep((T)edge0, (T)edge1, x); }
#endif
