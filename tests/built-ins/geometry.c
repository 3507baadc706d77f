// Geometric functions, at sizes from denormal to nearly overflowing.

#include <stdlib.h>

#include "suite.h"

// Each row of the output, in vectors of four.
enum { DOT, LENGTH_OF, DISTANCE, NORMAL, CROSS, FAST_LENGTH, FAST_DISTANCE, FAST_NORMAL, RESULTS };

static void write_source(FILE *source) {
    const char *part = (const char *[]){"x", "xy", "xyz", "xyzw"}[width - 1];
    for (const Type *t = &types[FLOAT]; t <= &types[DOUBLE]; t++) {
        fprintf(source, "kernel void of_%s(global const %s4 *in, global %s4 *out) {\n", t->name, t->name, t->name);
        fprintf(source, "    size_t i = get_global_id(0);\n    out += i * %d;\n", RESULTS);
        fprintf(source, "    %s%s a = in[2 * i].%s, b = in[2 * i + 1].%s;\n", t->name, suffix, part, part);
        fprintf(source, "    out[0].x = dot(a, b), out[1].x = length(a), out[2].x = distance(a, b);\n");
        fprintf(source, "    out[3].%s = normalize(a);\n", part);
        if (width >= 3)
            fprintf(source, "    out[4].%s = cross(a, b);\n", part);
        if (t->bits == 32)
            fprintf(source,
                    "    out[5].x = fast_length(a), out[6].x = fast_distance(a, b), out[7].%s = fast_normalize(a);\n",
                    part);
        fputs("}\n", source);
    }
}

static Value inner(const Value *a, const Value *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]; }

static void normal(const Value *a, Value *result) {
    bool has_infinity = isinf(inner(a, a));
    Value direction[4];
    for (int i = 0; i < 4; i++)
        direction[i] = !has_infinity ? a[i] : isinf(a[i]) ? copysignl(1, a[i]) : 0;
    Value length = sqrtl(inner(direction, direction));
    for (int i = 0; i < 4; i++)
        result[i] = length == 0 ? 0 : direction[i] / length;
}

// The error is counted in ULP of `scale`.
static void compare(const Type *t, const char *name, Value got, Value wanted, Value scale, double limit) {
    Value nearest = round_to_real(t, wanted, rintl);
    bool close = isfinite(wanted) && fabsl(got - wanted) <= limit * ulp(t, scale);
    expect(close || got == nearest || (isnan(got) && isnan(wanted)), "%s%s %s is %La, not %La", t->name, suffix, name,
           got, wanted);
}

static void check_row(const Type *t, const Value *a, const Value *b, const void *row) {
#define GOT(result, i) element(t, row, 4 * (result) + (i))
    Value gap[4] = {a[0] - b[0], a[1] - b[1], a[2] - b[2], a[3] - b[3]}, unit[4];
    Value length = sqrtl(inner(a, a)), distance = sqrtl(inner(gap, gap)), scale = length * sqrtl(inner(b, b));
    normal(a, unit);
    compare(t, "length", GOT(LENGTH_OF, 0), length, length, 2.75 + 0.5 * width);
    compare(t, "distance", GOT(DISTANCE, 0), distance, distance, 2.5 + 2 * width);
    for (int i = 0; i < width; i++)
        compare(t, "normalize", GOT(NORMAL, i), unit[i], unit[i], 2 + width);
    if (!(length > 0x1p-40 && length < 0x1p40 && scale < 0x1p80 && distance < 0x1p40))
        return;
    compare(t, "dot", GOT(DOT, 0), inner(a, b), scale, 2 * width - 1);
    for (int i = 0; width >= 3 && i < width; i++) {
        int j = (i + 1) % 3, k = (i + 2) % 3;
        compare(t, "cross", GOT(CROSS, i), i == 3 ? 0 : a[j] * b[k] - a[k] * b[j], scale, 3);
    }
    if (t->bits == 32) {
        compare(t, "fast_length", GOT(FAST_LENGTH, 0), length, length, 8);
        compare(t, "fast_distance", GOT(FAST_DISTANCE, 0), distance, distance, 8);
        for (int i = 0; i < width; i++)
            compare(t, "fast_normalize", GOT(FAST_NORMAL, i), unit[i], unit[i], 8);
    }
}

static void check(void) {
    for (const Type *t = &types[FLOAT]; t <= &types[DOUBLE]; t++) {
        size_t vector = t->bits / 2;
        char *in = allocate(2 * vector * samples), *out = allocate(RESULTS * vector * samples);
        Value edges[MAX_EDGES];
        size_t edge_count = edge_values(t, edges);
        for (size_t row = 0; row < samples; row++) {
            Value size = row % 3 ? random_value(t) : 1;
            for (int i = 0; i < 8; i++) {
                Value value = row % 3 == 2 ? edges[random_bits() % edge_count] : size * random_between(-1, 1);
                set_element(t, in, 8 * row + i, i % 4 < width && row > 0 ? value : 0);
            }
        }
        LAUNCH(text("of_%s", t->name), samples, 0, {BUFFER, in, 2 * vector * samples},
               {BUFFER, out, RESULTS * vector * samples});
        for (size_t row = 0; row < samples; row++) {
            Value operands[8];
            for (int i = 0; i < 8; i++)
                operands[i] = element(t, in, 8 * row + i);
            check_row(t, operands, operands + 4, out + row * RESULTS * vector);
        }
        free(in);
        free(out);
    }
}

const Suite geometry_suite = {"geometry", write_source, check};
