kernel void add(global int *data, int amount) {
    data[get_global_id(0)] += amount;
}

// Not commutative, so the result shows the order of launches.
kernel void append(global uint *data, uint digit) {
    size_t i = get_global_id(0);
    data[i] = data[i] * 31 + digit;
}

// Counts the visits to each point, and cannot tell its work-groups apart.
kernel void visit(global int *counts) {
    size_t index = 0;
    for (int dim = 2; dim >= 0; dim--)
        index = index * get_global_size(dim) + get_global_id(dim) - get_global_offset(dim);
    counts[index] += 1;
}

// As `visit`, by way of the work-groups.
kernel void visit_groups(global int *counts) {
    size_t index = 0;
    for (int dim = 2; dim >= 0; dim--)
        index = (index * get_num_groups(dim) + get_group_id(dim)) * get_local_size(dim) + get_local_id(dim);
    counts[index] += 1;
}

__attribute__((reqd_work_group_size(8, 1, 1)))
kernel void reverse(global int *restrict data, local int *first, local int *second, constant int *absent) {
    local int third[8];
    size_t i = get_local_id(0);
    first[i] = data[get_global_id(0)];
    second[i] = 1000;
    third[i] = absent ? 1 : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = first[7 - i] + second[7 - i] + third[7 - i];
}

// Each work-group checks in, then waits until `expected` have.
kernel void meet(volatile global int *arrived, int expected) {
    if (get_local_id(0) == 0) {
        atomic_inc(arrived);
        while (*arrived < expected) {}
    }
}

kernel void multiply(global float *data, float factor) {
    data[get_global_id(0)] *= factor;
}

kernel void deep(global int *data) {
    int table[12000];
    for (int i = 0; i < 12000; i++)
        table[i] = i + data[0];
    data[1] = table[data[2]];
}
