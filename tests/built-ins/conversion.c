// Every conversion and rounding mode, halves included.

#include "elementwise.h"

static Value in_range(const Type *type, Value x) { return x >= least(type) && x <= greatest(type) ? x : UNDEFINED; }

MODEL(to_real, round_to_real(c->result, x, c->rounding))
MODEL(wrapping, c->arguments[0]->digits ? in_range(c->result, c->rounding(x)) : x)
MODEL(saturating, isnan(x) ? 0 : fminl(fmaxl(c->rounding(x), least(c->result)), greatest(c->result)))
MODEL(from_half, from_bits(&half_type, x))
MODEL(through_half, round_to_real(&half_type, x, c->rounding))

static const struct {
    const char *name;
    Rounding rounding;
} modes[] = {{"", NULL}, {"_rte", rintl}, {"_rtz", truncl}, {"_rtp", ceill}, {"_rtn", floorl}};

static void add_conversions(const Type *from, const Type *to) {
    for (size_t i = 0; i < LENGTH(modes); i++) {
        Rounding rounding = modes[i].rounding ? modes[i].rounding : to->digits ? rintl : truncl;
        const char *name = text("convert_%s%s", to->name, suffix);
        add_case(
            (Case){text("%s%s(x)", name, modes[i].name), to, {from}, to->digits ? to_real : wrapping, 0, rounding});
        if (!to->digits)
            add_case((Case){text("%s_sat%s(x)", name, modes[i].name), to, {from}, saturating, 0, rounding});
    }
}

// Loading is checked alone and loses nothing, so it can read back what the stores wrote.
static void add_halves(void) {
    const char *load = text("vload_half%s(0, (half *)&bits)", suffix);
    add_case((Case){text("bits = x, %s", load), &types[FLOAT], {&types[USHORT]}, from_half, 0, NULL});
    for (const Type *from = &types[FLOAT]; from <= &types[DOUBLE]; from++) {
        for (size_t i = 0; i < LENGTH(modes); i++) {
            const char *expression = text("vstore_half%s%s(x, 0, (half *)&bits), %s", suffix, modes[i].name, load);
            add_case((Case){expression, &types[FLOAT], {from}, through_half, 0, i ? modes[i].rounding : rintl});
        }
    }
}

static void write_source(FILE *source) {
    for (int from = 0; from < TYPE_COUNT; from++)
        for (int to = 0; to < TYPE_COUNT; to++)
            add_conversions(&types[from], &types[to]);
    add_halves();
    write_cases(source);
}

const Suite conversion_suite = {"conversion", write_source, check_cases};
