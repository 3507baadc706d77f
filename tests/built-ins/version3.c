// What OpenCL C 3.0 adds: atomic types, linear ids and ctz.

#include "suite.h"

enum { GROUP = 10, ITEMS = 4 * GROUP };
enum { LINEAR_IDS, TRAILING_ZEROS, BEYOND, GROUP_SUM, FIRST_OF_GROUP, SWAPPED, ANSWERS };

static void write_source(FILE *source) {
    fputs("#define RELAXED memory_order_relaxed, memory_scope_work_group\n"
          "kernel void additions(global int *out, global atomic_float *own) {\n"
          "    local atomic_int sum;\n"
          "    local atomic_flag taken;\n"
          "    int i = get_global_linear_id();\n"
          "    if (get_local_linear_id() == 0)\n"
          "        atomic_init(&sum, 0), atomic_flag_clear_explicit(&taken, RELAXED);\n"
          "    work_group_barrier(CLK_LOCAL_MEM_FENCE);\n"
          "    atomic_fetch_add_explicit(&sum, i, RELAXED);\n"
          "    bool is_first = !atomic_flag_test_and_set_explicit(&taken, RELAXED);\n"
          "    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);\n"
          "    float expected = 1;\n"
          "    atomic_store_explicit(own + i, (float)(i % 3), RELAXED);\n"
          "    bool swapped = atomic_compare_exchange_strong_explicit(own + i, &expected, 7.0f,\n"
          "                                                           memory_order_relaxed, RELAXED);\n"
          "    out += 6 * i;\n"
          "    out[0] = 100 * i + get_local_linear_id(), out[1] = ctz(i);\n"
          "    out[2] = get_enqueued_local_size(i) + get_group_id(i + 3);\n"
          "    out[3] = atomic_load_explicit(&sum, RELAXED), out[4] = is_first, out[5] = 10 * swapped + expected;\n"
          "}\n",
          source);
}

static void check(void) {
    static _Alignas(128) int out[ITEMS][ANSWERS];
    static _Alignas(128) float own[ITEMS];
    int firsts[ITEMS / GROUP] = {0};
    LAUNCH("additions", ITEMS, GROUP, ARRAY(out), ARRAY(own));
    for (int i = 0; i < ITEMS; i++) {
        expect(out[i][LINEAR_IDS] == 100 * i + i % GROUP, "item %d: linear ids", i);
        expect(out[i][TRAILING_ZEROS] == (i ? __builtin_ctz(i) : 32), "item %d: ctz", i);
        expect(out[i][BEYOND] == (i ? 1 : GROUP), "item %d: dimensions beyond the range", i);
        expect(out[i][GROUP_SUM] == GROUP * (i - i % GROUP) + GROUP * (GROUP - 1) / 2, "item %d: sum", i);
        expect(out[i][SWAPPED] == (i % 3 == 1 ? 11 : i % 3), "item %d: what the exchange returned", i);
        expect(own[i] == (i % 3 == 1 ? 7 : i % 3), "item %d: what the exchange stored", i);
        firsts[i / GROUP] += out[i][FIRST_OF_GROUP];
    }
    for (size_t group = 0; group < LENGTH(firsts); group++)
        expect(firsts[group] == 1, "group %zu: %d items found the flag clear", group, firsts[group]);
}

const Suite version3_suite = {"version3", write_source, check};
