// isa: avx512
// has: []
kernel void move(global float4 *points) {
    points[get_global_id(0)].y += 1;
}
