kernel void answer(global uint *out) { out[0] = 42; }

kernel void add_one(global uint *data) { data[0] += 1; }

kernel void count_groups(global uint *out, uint dimension) { out[get_group_id(dimension)] = get_num_groups(dimension); }
