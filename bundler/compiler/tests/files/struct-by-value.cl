// has: scratch_bytes: 512,
typedef struct { float weights[128]; } Table;
kernel void look_up(global const int *in, global float *out, Table table) {
    out[get_global_id(0)] = table.weights[in[get_global_id(0)]];
}
