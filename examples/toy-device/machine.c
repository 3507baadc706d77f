/* The simulator. It stands for silicon, and is no part of what a port must write. */

#include "machine.h"

#include <math.h>
#include <string.h>

/* Threads take turns at odd moments, so that a missing barrier shows. */
enum { TURN = 61 };

typedef struct { struct machine *machine; struct thread *thread; uint32_t word; int rd, f3, rs1, rs2, f7; } instruction;

static uint64_t trap(const instruction *i) {
    i->thread->activity = TRAPPED;
    return 0;
}

static uint64_t load(const instruction *i, uint64_t address, int bytes) {
    uint64_t value = 0;
    if (address < PROGRAM || address > MEMORY_BYTES - bytes)
        return trap(i);
    memcpy(&value, i->machine->memory + address, bytes);
    return value;
}

static void store(const instruction *i, uint64_t address, int bytes, uint64_t value) {
    if (address < LOCAL || address > MEMORY_BYTES - bytes)
        trap(i);
    else
        memcpy(i->machine->memory + address, &value, bytes);
}

static int64_t extend(uint64_t value, int bits) { return (int64_t)(value << (64 - bits)) >> (64 - bits); }

static uint64_t arithmetic(const instruction *i, int64_t a, int64_t b, int bits, int is_alternative) {
    uint64_t mask = ~0ull >> (64 - bits), shift = b & (bits - 1);
    switch (i->f3) {
    case 0: return is_alternative ? (uint64_t)a - b : (uint64_t)a + b;
    case 1: return (uint64_t)a << shift;
    case 2: return a < b;
    case 3: return (uint64_t)a < (uint64_t)b;
    case 4: return a ^ b;
    case 5: return is_alternative ? (uint64_t)(extend(a, bits) >> shift) : (a & mask) >> shift;
    case 6: return a | b;
    default: return a & b;
    }
}

static uint64_t multiply(const instruction *i, uint64_t left, uint64_t right, int bits) {
    uint64_t mask = ~0ull >> (64 - bits);
    __int128 a = extend(left, bits), b = extend(right, bits);
    switch (i->f3) {
    case 0: return left * right;
    case 1: return a * b >> 64;
    case 2: return a * (unsigned __int128)right >> 64;
    case 3: return left * (unsigned __int128)right >> 64;
    case 4: return b ? a / b : -1;
    case 5: return b ? (left & mask) / (right & mask) : ~0ull;
    case 6: return b ? a % b : a;
    default: return b ? (left & mask) % (right & mask) : left;
    }
}

static uint64_t atomic(const instruction *i, uint64_t address, uint64_t operand) {
    int bytes = 1 << i->f3, operation = i->f7 >> 2;
    int64_t old = extend(load(i, address, bytes), 8 * bytes), new = extend(operand, 8 * bytes);
    switch (operation) {
    case 0: new = (uint64_t)new + old; break;
    case 1: case 3: break;
    case 2: return old;
    case 4: new ^= old; break;
    case 8: new |= old; break;
    case 12: new &= old; break;
    case 16: case 20: new = (new < old) == (operation == 16) ? new : old; break;
    default: new = ((uint64_t)new < (uint64_t)old) == (operation == 24) ? new : old;
    }
    store(i, address, bytes, new);
    return operation == 3 ? 0 : old;
}

static double real(uint64_t bits, int is_double) {
    union { uint64_t bits; float narrow; double wide; } value = {bits};
    return is_double ? value.wide : value.narrow;
}

/* Rounding twice does no harm to a float's sum, product, quotient or root. */
static uint64_t bits_of(double number, int is_double) {
    union { uint64_t bits; float narrow; double wide; } value = {~0ull};
    is_double ? (value.wide = number) : (value.narrow = number);
    return value.bits;
}

static uint64_t to_integer(const instruction *i, double a) {
    double whole = i->f3 == 1 ? trunc(a) : i->f3 == 2 ? floor(a) : i->f3 == 3 ? ceil(a) : i->f3 == 4 ? round(a) : rint(a);
    int bits = i->rs2 & 2 ? 64 : 32, is_signed = !(i->rs2 & 1);
    double limit = ldexp(1, bits - is_signed), least = is_signed ? -limit : 0;
    uint64_t most = ~0ull >> (64 - bits + is_signed);
    return extend(!(whole < limit) ? most : (uint64_t)(__int128)fmax(whole, least), bits);
}

static void floating(const instruction *i) {
    uint64_t *x = i->thread->x, *f = i->thread->f, source = x[i->rs1];
    int wide = i->f7 & 1;
    uint64_t sign = 1ull << (wide ? 63 : 31), signs[] = {f[i->rs2], ~f[i->rs2], f[i->rs1] ^ f[i->rs2]};
    double a = real(f[i->rs1], wide), b = real(f[i->rs2], wide), tiny = wide ? 0x1p-1022 : 0x1p-126;
    __int128 whole = i->rs2 == 0 ? (int32_t)source : i->rs2 == 1 ? (uint32_t)source : i->rs2 == 2 ? (int64_t)source : (__int128)source;
    int size = isinf(a) ? 3 : fabs(a) >= tiny ? 2 : a != 0;
    switch (i->f7 >> 2) {
    case 0: f[i->rd] = bits_of(a + b, wide); break;
    case 1: f[i->rd] = bits_of(a - b, wide); break;
    case 2: f[i->rd] = bits_of(a * b, wide); break;
    case 3: f[i->rd] = bits_of(a / b, wide); break;
    case 4: f[i->rd] = (f[i->rs1] & ~sign) | (signs[i->f3 % 3] & sign); break;
    case 5: f[i->rd] = bits_of(i->f3 ? fmax(a, b) : fmin(a, b), wide); break;
    case 8: f[i->rd] = bits_of(real(f[i->rs1], !wide), wide); break;
    case 11: f[i->rd] = bits_of(sqrt(a), wide); break;
    case 20: x[i->rd] = i->f3 == 2 ? a == b : i->f3 == 1 ? a < b : a <= b; break;
    case 24: x[i->rd] = to_integer(i, a); break;
    case 26: f[i->rd] = bits_of(wide ? (double)whole : (float)whole, wide); break;
    case 28: x[i->rd] = i->f3 ? 1 << (isnan(a) ? 9 : signbit(a) ? 3 - size : 4 + size) : extend(f[i->rs1], wide ? 64 : 32); break;
    case 30: f[i->rd] = source; break;
    default: trap(i);
    }
}

static uint64_t fused(const instruction *i) {
    const uint64_t *f = i->thread->f;
    int wide = i->f7 & 1;
    double a = real(f[i->rs1], wide), b = real(f[i->rs2], wide), c = real(f[i->f7 >> 2], wide);
    a = i->word & 8 ? -a : a, c = i->word & 4 ? -c : c;
    return bits_of(wide ? fma(a, b, c) : fmaf(a, b, c), wide);
}

/* Says whether the instruction reserved an address, after which no other thread may come between. */
static int execute(struct machine *machine, struct thread *thread) {
    instruction decoded = {machine, thread}, *i = &decoded;
    uint32_t w = i->word = load(i, thread->pc, 4);
    i->rd = w >> 7 & 31, i->f3 = w >> 12 & 7, i->rs1 = w >> 15 & 31, i->rs2 = w >> 20 & 31, i->f7 = w >> 25;
    uint64_t *x = thread->x, a = x[i->rs1], b = x[i->rs2], pc = thread->pc, next = pc + 4;
    int64_t immediate = (int32_t)w >> 20, offset = (immediate & ~31) | i->rd;
    int bytes = 1 << (i->f3 & 3), bits = w & 8 ? 32 : 64;
    switch (w & 127) {
    case 0x03: x[i->rd] = i->f3 & 4 ? load(i, a + immediate, bytes) : (uint64_t)extend(load(i, a + immediate, bytes), 8 * bytes); break;
    case 0x07: thread->f[i->rd] = load(i, a + immediate, bytes); break;
    case 0x0f: break;
    case 0x13: case 0x1b: x[i->rd] = extend(arithmetic(i, a, immediate, bits, i->f3 == 5 && w >> 30 & 1), bits); break;
    case 0x17: x[i->rd] = pc + (int32_t)(w & ~0xfffu); break;
    case 0x23: store(i, a + offset, bytes, b); break;
    case 0x27: store(i, a + offset, bytes, thread->f[i->rs2]); break;
    case 0x2f: x[i->rd] = atomic(i, a, b); break;
    case 0x33: case 0x3b: x[i->rd] = extend(i->f7 == 1 ? multiply(i, a, b, bits) : arithmetic(i, a, b, bits, w >> 30 & 1), bits); break;
    case 0x37: x[i->rd] = (int32_t)(w & ~0xfffu); break;
    case 0x43: case 0x47: case 0x4b: case 0x4f: thread->f[i->rd] = fused(i); break;
    case 0x53: floating(i); break;
    case 0x63:
        if ((i->f3 < 2 ? a == b : i->f3 < 6 ? (int64_t)a < (int64_t)b : a < b) != (i->f3 & 1))
            next = pc + ((offset & ~0x801) | (offset & 1) << 11);
        break;
    case 0x67: x[i->rd] = next, next = (a + immediate) & ~1ull; break;
    case 0x6f: x[i->rd] = next, next = pc + ((immediate & ~0xff801) | (immediate & 1) << 11 | (w & 0xff000)); break;
    case 0x73:
        if (w == 0x73)
            thread->activity = AT_BARRIER;
        else
            x[i->rd] = i->f3 == 2 && (w >> 20) - 0xcc0 < 6 ? thread->ids[(w >> 20) - 0xcc0] : trap(i);
        break;
    default: trap(i);
    }
    x[0] = 0;
    machine->clock++;
    if (thread->activity != TRAPPED && !(thread->pc = next))
        thread->activity = DONE;
    return (w & 0xf800007f) == 0x1000002f;
}

static void split(uint64_t number, const uint64_t size[3], uint64_t ids[3]) {
    ids[0] = number % size[0], ids[1] = number / size[0] % size[1], ids[2] = number / size[0] / size[1];
}

static enum activity start_group(struct machine *machine) {
    const uint64_t *size = machine->local_size, *groups = machine->num_groups;
    if (machine->next_group == groups[0] * groups[1] * groups[2])
        return DONE;
    for (uint64_t n = 0; n < size[0] * size[1] * size[2]; n++) {
        struct thread *thread = &machine->threads[n];
        thread->pc = machine->entry, thread->activity = BUSY;
        /* The return address, the stack and the one argument. */
        thread->x[1] = 0, thread->x[2] = STACKS + (n + 1) * STACK_BYTES, thread->x[10] = ARGUMENTS;
        split(n, size, thread->ids);
        split(machine->next_group, groups, thread->ids + 3);
    }
    machine->next_group++;
    return BUSY;
}

void machine_start(struct machine *machine) {
    memset(machine->threads, 0, sizeof machine->threads);
    machine->next_group = machine->clock = 0;
}

enum activity machine_run(struct machine *machine) {
    int counts[TRAPPED + 1] = {0};
    for (struct thread *thread = machine->threads; thread < machine->threads + THREADS; thread++) {
        for (int left = TURN; left > 0 && thread->activity == BUSY; left--)
            if (execute(machine, thread) && left < 16)
                left = 16;
        counts[thread->activity]++;
        if (thread->activity == TRAPPED)
            return machine->trap_pc = thread->pc, TRAPPED;
    }
    for (struct thread *thread = machine->threads; !counts[BUSY] && thread < machine->threads + THREADS; thread++)
        thread->activity = thread->activity == AT_BARRIER ? BUSY : DONE;
    return counts[DONE] == THREADS ? start_group(machine) : BUSY;
}
