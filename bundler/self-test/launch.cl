kernel void answer(global uint *out) { out[0] = 42; }

kernel void add_one(global uint *data) { data[0] += 1; }
