// has: scalar_reason: None
// lacks: llvm.memcpy
// lacks: llvm.memset
typedef struct { int many[200]; } Big;
kernel void copy(global Big *to, global const Big *from, int pick) {
    Big zero = {0};
    zero.many[pick] = 1;
    to[get_global_id(0)] = pick ? from[get_global_id(0)] : zero;
}
