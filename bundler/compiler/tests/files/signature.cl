// has: name: "in", type_name: "float*", kind: Global, access: None, is_const: false, is_restrict: true, is_volatile: false, may_write: false
// has: kind: Value, access: None, is_const: false, is_restrict: false, is_volatile: false, may_write: false, offset: 16, bytes: 32
// has: reqd_work_group_size(8,2,1) vec_type_hint(uint4)
typedef struct { char tag; float4 value; } Tagged;
__attribute__((reqd_work_group_size(8, 2, 1))) __attribute__((vec_type_hint(uint4)))
kernel void k(global float *restrict in, global float *out, Tagged tagged) { *out = *in + tagged.value.x; }
