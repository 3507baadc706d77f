#include "elementwise.h"

#include <stdlib.h>
#include <string.h>

// Neighbouring cases with the same arguments share a kernel and its inputs.
enum { MAX_CASES = 2000, CASES_PER_KERNEL = 10, SLOT = 8 };
// Three of inputs, and two for `spare`, whose vectors may be padded.
enum { COLUMNS = 5 };

static Case cases[MAX_CASES];
static size_t case_count;

void add_case(Case c) {
    static size_t offered;
    if (offered++ % stride)
        return;
    if (case_count == MAX_CASES)
        abort();
    cases[case_count++] = c;
}

static size_t end_of_kernel(size_t first) {
    size_t end = first + 1;
    while (end < case_count && end - first < CASES_PER_KERNEL &&
           memcmp(cases[end].arguments, cases[first].arguments, sizeof cases->arguments) == 0)
        end++;
    return end;
}

static void write_kernel(FILE *source, size_t first, size_t end) {
    const Type *const *arguments = cases[first].arguments;
    fprintf(source, "kernel void cases_%zu(global ulong *in, global ulong *out, int count) {\n", first);
    fprintf(source, "    typedef %s%s t;\n    t real;\n    int%s integer;\n", arguments[0]->name, suffix, suffix);
    fprintf(source, "    typedef %s scalar;\n    ushort%s bits;\n", arguments[0]->name, suffix);
    fputs("    global t *spare = (global t *)(in + 3 * count) + get_global_id(0);\n", source);
    for (int i = 0; i < 3 && arguments[i]; i++) {
        const char *type = arguments[i]->name;
        fprintf(source, "    %s%s %c = LOAD((global const %s *)(in + %d * count));\n", type, suffix, "xyz"[i], type, i);
    }
    for (size_t i = first; i < end; i++)
        fprintf(source, "    STORE((%s), (global %s *)(out + %zu * count));\n", cases[i].expression,
                cases[i].result->name, i - first);
    fputs("}\n", source);
}

void write_cases(FILE *source) {
    if (width == 1) {
        fputs("#define LOAD(p) (p)[get_global_id(0)]\n#define STORE(v, p) (p)[get_global_id(0)] = v\n", source);
    } else {
        fprintf(source, "#define LOAD(p) vload%d(get_global_id(0), p)\n", width);
        fprintf(source, "#define STORE(v, p) vstore%d(v, get_global_id(0), p)\n", width);
    }
    for (size_t first = 0; first < case_count; first = end_of_kernel(first))
        write_kernel(source, first, end_of_kernel(first));
}

// Independent operands seldom give a power in range, or a sum that cancels.
static void correlate(const Type *const *arguments, Value *row) {
    const Type *type = arguments[0];
    if (!type->digits || !arguments[1] || random_bits() % 3)
        return;
    Value exponent = random_between(-1.1, 1.1) * type->least_exponent / log2l(fabsl(row[0]));
    if (!arguments[2] && fabsl(exponent) < greatest(arguments[1]))
        row[1] = exponent;
    if (arguments[2] == type && random_bits() & 1)
        row[1] = from_bits(
            type,
            bits_of(type, ldexpl(random_between(1, 2), type->least_exponent - random_bits() % 8 * 1.0) / row[0]));
    if (arguments[2] == type)
        row[2] = -ldexpl(row[0] * row[1], random_bits() & 1 ? 0 : random_bits() % 140 - 70.0);
}

typedef struct {
    size_t count;
    char *columns;
} Inputs;

static Inputs make_inputs(const Type *const *arguments) {
    Value edges[3][MAX_EDGES];
    size_t edge_counts[3] = {1, 1, 1};
    for (int i = 0; i < 3 && arguments[i]; i++)
        edge_counts[i] = edge_values(arguments[i], edges[i]);
    size_t pairs = edge_counts[0] * edge_counts[1], count = (pairs + samples + 47) / 48 * 48;
    Inputs inputs = {count, allocate(COLUMNS * count * SLOT)};
    for (size_t row = 0; row < count; row++) {
        size_t picks[3] = {row % edge_counts[0], row / edge_counts[0], random_bits() % edge_counts[2]};
        Value values[3];
        for (int i = 0; i < 3 && arguments[i]; i++)
            values[i] = row < pairs ? edges[i][picks[i]] : random_value(arguments[i]);
        if (row >= pairs)
            correlate(arguments, values);
        for (int i = 0; i < 3 && arguments[i]; i++)
            set_element(arguments[i], inputs.columns + i * count * SLOT, row, values[i]);
    }
    return inputs;
}

// In ULP. Zeros, infinities and NaNs that the model gives exactly must be met exactly.
static double error_of(const Case *c, Value got, Value wanted) {
    const Type *type = c->result;
    if (wanted == UNDEFINED || (wanted == ANY_NUMBER && !isnan(got)) ||
        (wanted == ANY_ZERO && got == 0) || (isnan(wanted) && isnan(got)))
        return 0;
    if (!type->digits)
        return got == from_bits(type, bits_of(type, wanted)) ? 0 : INFINITY;
    Value nearest = from_bits(type, bits_of(type, wanted));
    bool same = got == nearest && !signbit(got) == !signbit(nearest);
    if (c->limit == 0 || wanted == 0 || !isfinite(wanted) || isnan(got) || (same && isinf(got)))
        return same ? 0 : INFINITY;
    // An infinity stands for the first power of two out of range.
    if (isinf(got))
        got = copysignl(ldexpl(2, 1 - type->least_exponent), got);
    return fabsl(got - wanted) / ulp(type, wanted);
}

static bool is_denormal(const Type *type, Value x) {
    return type && type->digits && x != 0 && fabsl(x) < ldexpl(1, type->least_exponent);
}

// The least error where a zero of either sign may stand for each denormal argument from `first` on, and
// for a result that is denormal before rounding. A denormal that comes out counts as the zero it acts as.
static double flushed_error_of(const Case *c, Value got, const Value *arguments, int first) {
    if (first == 3) {
        Value wanted = c->model(c, arguments[0], arguments[1], arguments[2]);
        Value slack = c->result->digits ? fmax(c->limit, 0.5) * ulp(c->result, 0) : 0;
        bool is_zero = got == 0 || is_denormal(c->result, got);
        return is_zero && is_denormal(c->result, fabsl(wanted) - slack) ? 0 : error_of(c, got, wanted);
    }
    Value choice[3] = {arguments[0], arguments[1], arguments[2]};
    double error = flushed_error_of(c, got, choice, first + 1);
    for (int sign = -1; sign <= 1 && is_denormal(c->arguments[first], arguments[first]); sign += 2) {
        choice[first] = copysignl(0, sign);
        error = fmin(error, flushed_error_of(c, got, choice, first + 1));
    }
    return error;
}

static void check_case(const Case *c, Inputs inputs, const void *results) {
    double worst = -1;
    Value worst_row[5] = {0};
    for (size_t row = 0; row < inputs.count; row++) {
        Value v[5] = {0};
        for (int i = 0; i < 3 && c->arguments[i]; i++)
            v[i] = element(c->arguments[i], inputs.columns + i * inputs.count * SLOT, row);
        v[3] = element(c->result, results, row);
        v[4] = c->model(c, v[0], v[1], v[2]);
        double error = error_of(c, v[3], v[4]);
        if (may_flush && error > c->limit)
            error = flushed_error_of(c, v[3], v, 0);
        if (error > worst) {
            worst = error;
            memcpy(worst_row, v, sizeof v);
        }
    }
    const char *type = c->arguments[0]->name;
    expect(worst <= c->limit, "%s%s %s is off by %.2f ULP at %a, %a, %a: %.21Lg, not %.21Lg", type, suffix,
           c->expression, worst, (double)worst_row[0], (double)worst_row[1], (double)worst_row[2], worst_row[3],
           worst_row[4]);
    if (c->limit > 0)
        printf("%s\t%s\t%.2f\t%g\n", type, c->expression, worst, c->limit);
}

void check_cases(void) {
    for (size_t first = 0, end; first < case_count; first = end) {
        end = end_of_kernel(first);
        Inputs inputs = make_inputs(cases[first].arguments);
        int count = inputs.count;
        size_t column = inputs.count * SLOT, size = (end - first) * column;
        char *results = allocate(size);
        LAUNCH(text("cases_%zu", first), inputs.count / width, 0, {BUFFER, inputs.columns, COLUMNS * column},
               {BUFFER, results, size}, {VALUE, &count, sizeof count});
        for (size_t i = first; i < end; i++)
            check_case(&cases[i], inputs, results + (i - first) * column);
        free(results);
        free(inputs.columns);
    }
}
