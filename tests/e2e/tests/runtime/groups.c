/* Non-uniform work-groups, collectives and sub-groups, against a plain model. */

#define OPTIONS "-cl-std=CL3.0"
#include "check.h"

#include <limits.h>

enum { RESULTS = 24, SUB_GROUP = 16, MOST = 4096 };

static const struct { size_t global[3], local[3], offset[3]; } ranges[] = {
    {{512, 1, 1}, {256, 1, 1}}, {{100, 1, 1}, {40, 1, 1}}, {{7, 1, 1}, {1, 1, 1}}, {{4096, 1, 1}, {4096, 1, 1}},
    {{64, 6, 1}, {32, 4, 1}},   {{40, 4, 1}, {32, 2, 1}},  {{16, 16, 1}, {8, 8, 1}}, {{11, 7, 5}, {5, 3, 2}, {1, 2, 3}},
    {{96, 1, 1}, {48, 1, 1}, {INT_MAX - 20}},
};

/* One work-group, and the work-item `own` in it. */
typedef struct {
    int count, own, x[MOST];
    size_t id[3], size[3], enqueued[3], local_id[3], global_id[3];
} Group;

static void check_against(const char *name, void (*model)(const Group *, int64_t *)) {
    cl_kernel kernel = new_kernel(name);
    for (size_t r = 0; r < COUNT(ranges); r++) {
        const size_t *global = ranges[r].global, *local = ranges[r].local;
        size_t items = global[0] * global[1] * global[2];
        int *in = malloc(items * sizeof *in);
        int64_t *out = calloc(items, RESULTS * sizeof *out);
        for (size_t i = 0; i < items; i++)
            in[i] = below(4) ? (int)below(1000) - 300 : (int)below(12);
        ARG(kernel, 0, wrap(in, items * sizeof *in));
        ARG(kernel, 1, wrap(out, items * RESULTS * sizeof *out));
        OK(clEnqueueNDRangeKernel(queue, kernel, 3, ranges[r].offset, global, local, NO_EVENTS));
        OK(clFinish(queue));
        for (size_t i = 0; i < items; i++) {
            static Group g;
            size_t at[3] = {i % global[0], i / global[0] % global[1], i / global[0] / global[1]}, start[3];
            for (int d = 0; d < 3; d++) {
                g.id[d] = at[d] / local[d], g.local_id[d] = at[d] % local[d], g.enqueued[d] = local[d];
                start[d] = g.id[d] * local[d], g.global_id[d] = at[d] + ranges[r].offset[d];
                g.size[d] = global[d] - start[d] < local[d] ? global[d] - start[d] : local[d];
            }
            g.count = 0, g.own = (g.local_id[2] * g.size[1] + g.local_id[1]) * g.size[0] + g.local_id[0];
            for (size_t z = 0; z < g.size[2]; z++)
                for (size_t y = 0; y < g.size[1]; y++)
                    for (size_t x = 0; x < g.size[0]; x++)
                        g.x[g.count++] = in[((start[2] + z) * global[1] + start[1] + y) * global[0] + start[0] + x];
            int64_t expected[RESULTS] = {0};
            model(&g, expected);
            for (int result = 0; result < RESULTS; result++) {
                if (expected[result] != out[RESULTS * i + result])
                    fprintf(stderr, "range %zu, work-item %zu, result %d\n", r, i, result);
                EQUAL(expected[result], out[RESULTS * i + result]);
            }
        }
    }
}

static int64_t sum(const int *x, int count) { return count ? x[0] + sum(x + 1, count - 1) : 0; }

/* What both kinds of group compute alike. */
static int64_t *folds(const int *x, int count, int own, int64_t *out) {
    int least = INT_MAX, most_before = INT_MIN;
    unsigned most = 0;
    for (int i = 0; i < count; i++) {
        least = x[i] < least ? x[i] : least, most = (unsigned)x[i] > most ? x[i] : most;
        most_before = i < own && x[i] > most_before ? x[i] : most_before;
    }
    int64_t results[] = {sum(x, count), least * (1LL << 32), most, sum(x, own + 1), sum(x, own), most_before};
    return mempcpy(out, results, sizeof results);
}

static int votes(const int *x, int count) {
    int any = 0, all = 1;
    for (int i = 0; i < count; i++)
        any |= x[i] == 7, all &= x[i] != 9;
    return any + 2 * all;
}

static void sizes(const Group *g, int64_t *out) {
    for (int d = 0; d < 3; d++)
        *out++ = g->size[d], *out++ = g->enqueued[d], *out++ = g->id[d] * g->size[d] + g->local_id[d];
    *out = g->own + g->x[g->own];
}

static void collectives(const Group *g, int64_t *out) {
    out = folds(g->x, g->count, g->own, out);
    uint64_t least = -1;
    for (int i = 0; i <= g->own; i++)
        least = (uint64_t)g->x[i] < least ? g->x[i] : least;
    *out++ = least, *out++ = g->x[g->count - 1], *out++ = votes(g->x, g->count);
}

static void sub_groups(const Group *g, int64_t *out) {
    int lane = g->own % SUB_GROUP, first = g->own - lane;
    int size = g->count - first < SUB_GROUP ? g->count - first : SUB_GROUP;
    const int *x = g->x + first;
    *out++ = (((g->count + SUB_GROUP - 1) / SUB_GROUP * 1000L + first / SUB_GROUP) * 100 + size) * 100 + lane;
    *out++ = g->global_id[0] + 3 * g->global_id[1] + 5 * g->local_id[0] + 7 * g->local_id[2];
    out = folds(x, size, lane, out);
    *out++ = x[size - 1], *out++ = votes(x, size), *out++ = (signed char)x[(unsigned)x[lane] % size];
    *out++ = (lane ^ 5) < size ? x[lane ^ 5] : 0, *out++ = lane + 3 < size ? x[lane + 3] : 0;
    *out++ = 14 * 100 + 3;
    unsigned ballot = 0, first_even = 0;
    int turns = 0;
    for (int i = size - 1; i >= 0; i--) {
        ballot = ballot << 1 | (x[i] & 1 && x[i] > 0), first_even = x[i] & 1 ? first_even : x[i];
        turns = (x[i] + 99) / 100 > turns ? (x[i] + 99) / 100 : turns;
    }
    *out++ = x[lane] & 1 ? ballot : first_even, *out++ = turns;
    *out++ = sum(g->x, g->count), *out++ = x[(lane + 1) % size];
}

CASE(the_last_group_may_be_smaller) { check_against("sizes", sizes); }
CASE(work_groups_fold) { check_against("collectives", collectives); }
CASE(sub_groups_have_sixteen_work_items_in_any_shape) { check_against("sub_groups", sub_groups); }

CASE(sub_group_queries_agree) {
    cl_kernel kernel = new_kernel("sub_groups");
#define ASK(type, name, ...) INFO(type, clGetKernelSubGroupInfo, kernel, device, name, sizeof SIZES(__VA_ARGS__), SIZES(__VA_ARGS__))
    EQUAL(SUB_GROUP, ASK(size_t, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 5, 7));
    EQUAL(3, ASK(size_t, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 5, 7));
    EQUAL(48, ASK(size_t, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3));
    EQUAL(0, ASK(size_t, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 257));
    EQUAL(256, INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_NUM_SUB_GROUPS));
    CHECK(!strstr(TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), "cl_khr_subgroups"));
}
