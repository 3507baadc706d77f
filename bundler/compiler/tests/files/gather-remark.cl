// has: place: Some(("gather-remark.cl", 3)), text: "a gather
kernel void look_up(global const float *table, global const int *at, global float *out) {
    out[get_global_id(0)] = table[at[get_global_id(0)]];
}
