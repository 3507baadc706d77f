// Atomics, work-group copies, shuffles, any and all, and the strides of aligned halves.

#include <string.h>

#include "suite.h"

enum { GROUP = 12, ITEMS = 5 * GROUP, COPIED = 29, STRIDE = 3, ROOM = 16 * STRIDE * COPIED * ITEMS / GROUP };
enum { ADD, SUB, INC, DEC, MIN, MAX, AND, OR, XOR, XCHG, CMPXCHG, OPERATIONS };

static _Alignas(128) uint64_t in[ROOM], out[ROOM], extra[ROOM];

static const char macros[] =
    "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
    "#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable\n"
    "#define APPLY(f, p) { \\\n"
    "    f##add(p, x), f##sub(p + 1, x), f##dec(p + 3), f##min(p + 4, x), f##max(p + 5, x); \\\n"
    "    f##and(p + 6, x), f##or(p + 7, x), f##xor(p + 8, x); \\\n"
    "    old[2 * i] = f##inc(p + 2), old[2 * i + 1] = f##xchg(p + 9, x); \\\n"
    "    for (T seen = 0, tried = 1; seen != tried;) tried = seen, seen = f##cmpxchg(p + 10, tried, tried + (x & 7)); }\n"
    "#define ATOMICS(type, f) \\\n"
    "kernel void f##global_##type(global const type *in, global type *cells, global type *old) { \\\n"
    "    typedef type T; size_t i = get_global_id(0); T x = in[i]; APPLY(f, cells) } \\\n"
    "kernel void f##local_##type(global const type *in, global type *cells, global type *old) { \\\n"
    "    typedef type T; size_t i = get_global_id(0); T x = in[i]; local T shared[11]; \\\n"
    "    if (i < 11) shared[i] = cells[i]; \\\n"
    "    barrier(CLK_LOCAL_MEM_FENCE); APPLY(f, shared) barrier(CLK_LOCAL_MEM_FENCE); \\\n"
    "    if (i < 11) cells[i] = shared[i]; }\n"
    "#define COPIES(name, T, count, stride) \\\n"
    "kernel void name(global const T *in, global T *gathered, global T *scattered) { \\\n"
    "    local T a[count], b[count]; size_t first = get_group_id(0) * count; event_t events[2]; \\\n"
    "    prefetch(in, count); \\\n"
    "    events[0] = async_work_group_strided_copy(a, in + first * stride, count, stride, 0); \\\n"
    "    events[1] = async_work_group_copy(b, in + first, count, 0); \\\n"
    "    wait_group_events(2, events); \\\n"
    "    if (get_local_id(0) == 0) a[count - 1] = b[count - 2]; \\\n"
    "    barrier(CLK_LOCAL_MEM_FENCE); \\\n"
    "    event_t done = async_work_group_copy(gathered + first, a, count, 0); \\\n"
    "    done = async_work_group_strided_copy(scattered + first * stride, b, count, stride, done); \\\n"
    "    wait_group_events(1, &done); }\n"
    "#define SHUFFLES(name, From, To, Mask) \\\n"
    "kernel void name(global const From *in, global To *out, global const Mask *masks) { \\\n"
    "    size_t i = get_global_id(0); \\\n"
    "    out[2 * i] = shuffle(in[2 * i], masks[i]), out[2 * i + 1] = shuffle2(in[2 * i], in[2 * i + 1], masks[i]); }\n"
    "#define SIGNS(name, T) \\\n"
    "kernel void name(global const T *in, global int2 *out, global int *unused) { \\\n"
    "    size_t i = get_global_id(0); out[i] = (int2)(any(in[i]), all(in[i])); }\n"
    "#define HALVES(load, store, Floats) \\\n"
    "kernel void halves(global const half *in, global half *out, global Floats *floats) { \\\n"
    "    size_t i = get_global_id(0); floats[i] = load(i, in); store(floats[i], i, out); }\n"
    "ATOMICS(int, atomic_) ATOMICS(uint, atomic_) ATOMICS(uint, atom_) ATOMICS(long, atom_) ATOMICS(ulong, atom_)\n";

// The elements that a vector takes up, and the width that each type's shuffles start from.
static int padded(void) { return width == 3 ? 4 : width; }
static int shuffle_source(const Type *t) { return 2 << (t - types + width) % 4; }
static bool has_shuffles(void) { return width != 1 && width != 3; }
static bool has_signs(const Type *t) { return t->is_signed && !t->digits; }

static void write_source(FILE *source) {
    fputs(macros, source);
    for (const Type *t = types; t < types + TYPE_COUNT; t++) {
        const char *vector = text("%s%s", t->name, suffix), *mask = integer_type(t->bits, false)->name;
        fprintf(source, "COPIES(copy_%s, %s, %d, %d)\n", t->name, vector, COPIED, STRIDE);
        if (has_shuffles())
            fprintf(source, "SHUFFLES(shuffle_%s, %s%d, %s, %s%d)\n", t->name, t->name, shuffle_source(t), vector,
                    mask, width);
        if (has_signs(t))
            fprintf(source, "SIGNS(signs_%s, %s)\n", t->name, vector);
    }
    if (width > 1)
        fprintf(source, "HALVES(vloada_half%d, vstorea_half%d, float%d)\n", width, width, width);
}

static void run(const char *kernel, size_t local_size) {
    LAUNCH(kernel, ITEMS, local_size, ARRAY(in), ARRAY(out), ARRAY(extra));
}

static void randomise(void) {
    for (size_t i = 0; i < ROOM; i++)
        in[i] = random_bits(), out[i] = 0, extra[i] = random_bits();
}

static bool same(const Type *t, const void *a, size_t i, const void *b, size_t j) {
    return memcmp((const char *)a + i * t->bits / 8, (const char *)b + j * t->bits / 8, t->bits / 8) == 0;
}

static void check_atomics(const char *kernel, const Type *t, size_t local_size) {
    randomise();
    uint64_t cells[OPERATIONS] = {[AND] = -1}, exchanged = 0, tickets = 0;
    set_element(t, out, AND, -1);
    // Some bits stay set, and some clear, in every operand.
    for (size_t i = 0; i < ITEMS; i++)
        set_element(t, in, i, (bits_of(t, element(t, in, i)) | 0x110) & ~0x2200);
    run(kernel, local_size);
    for (size_t i = 0; i < ITEMS; i++) {
        Value value = element(t, in, i);
        uint64_t x = bits_of(t, value);
        cells[ADD] += x, cells[SUB] -= x, cells[INC]++, cells[DEC]--, cells[CMPXCHG] += x & 7;
        cells[AND] &= x, cells[OR] |= x, cells[XOR] ^= x;
        cells[MIN] = value < from_bits(t, cells[MIN]) ? x : cells[MIN];
        cells[MAX] = value > from_bits(t, cells[MAX]) ? x : cells[MAX];
        tickets |= 1ULL << bits_of(t, element(t, extra, 2 * i)) % 64;
        exchanged += x - bits_of(t, element(t, extra, 2 * i + 1));
    }
    // Whatever the order, the one value that no exchange returned is the one left.
    cells[XCHG] = exchanged;
    for (int i = 0; i < OPERATIONS; i++)
        expect(element(t, out, i) == from_bits(t, cells[i]), "%s: operation %d is wrong", kernel, i);
    expect(tickets == (1ULL << ITEMS) - 1, "%s: inc returned a value twice", kernel);
}

static void check_copies(const Type *t) {
    randomise();
    memset(extra, 0, sizeof extra);
    run(text("copy_%s", t->name), GROUP);
    for (size_t i = 0; i < COPIED * ITEMS / GROUP; i++) {
        size_t from = i % COPIED == COPIED - 1 ? i - 1 : i * STRIDE;
        for (int lane = 0; lane < width; lane++) {
            expect(same(t, out, i * padded() + lane, in, from * padded() + lane), "%s: gather %zu", t->name, i);
            expect(same(t, extra, i * STRIDE * padded() + lane, in, i * padded() + lane), "%s: scatter %zu", t->name,
                   i);
            expect(element(t, extra, (i * STRIDE + 1) * padded() + lane) == 0, "%s: gap %zu", t->name, i);
        }
    }
}

static void check_shuffles(const Type *t) {
    randomise();
    run(text("shuffle_%s", t->name), 0);
    size_t from = shuffle_source(t);
    for (size_t i = 0; i < ITEMS; i++) {
        for (int lane = 0; lane < width; lane++) {
            uint64_t mask = element(integer_type(t->bits, false), extra, i * width + lane);
            expect(same(t, out, 2 * i * width + lane, in, 2 * i * from + mask % from), "%s: shuffle", t->name);
            expect(same(t, out, (2 * i + 1) * width + lane, in, 2 * i * from + mask % (2 * from)), "%s: shuffle2",
                   t->name);
        }
    }
}

// Item i has the sign bit in lane i alone, in every lane but that, or in all or none past the end.
static void check_signs(const Type *t) {
    for (int i = 0; i < ITEMS; i++)
        for (int lane = 0; lane < padded(); lane++)
            set_element(t, in, i * padded() + lane, (lane == i / 2) != i % 2 ? least(t) : greatest(t));
    run(text("signs_%s", t->name), 0);
    for (int i = 0; i < ITEMS; i++) {
        int negatives = i % 2 ? width - (i / 2 < width) : i / 2 < width;
        expect(element(&types[INT], out, 2 * i) == (negatives > 0), "%s: any %d", t->name, i);
        expect(element(&types[INT], out, 2 * i + 1) == (negatives == width), "%s: all %d", t->name, i);
    }
}

static void check_halves(void) {
    randomise();
    for (int i = 0; i < ITEMS * padded(); i++)
        set_element(&half_type, in, i, i + 1);
    run("halves", 0);
    for (int i = 0; i < ITEMS * padded(); i++) {
        bool is_padding = i % padded() == width;
        expect(is_padding || element(&types[FLOAT], extra, i) == i + 1, "vloada_half: element %d", i);
        expect(element(&half_type, out, i) == (is_padding ? 0 : i + 1), "vstorea_half: element %d", i);
    }
}

static void check(void) {
    const char *prefixes[] = {"atomic_", "atomic_", "atom_", "atom_", "atom_"};
    const int kinds[] = {INT, UINT, UINT, LONG, ULONG};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        const Type *t = &types[kinds[i]];
        check_atomics(text("%sglobal_%s", prefixes[i], t->name), t, GROUP);
        check_atomics(text("%slocal_%s", prefixes[i], t->name), t, ITEMS);
    }
    for (const Type *t = types; t < types + TYPE_COUNT; t++) {
        check_copies(t);
        if (has_shuffles())
            check_shuffles(t);
        if (has_signs(t))
            check_signs(t);
    }
    if (width > 1)
        check_halves();
}

const Suite memory_suite = {"memory", write_source, check};
