/* Four RV32IMAC cores, as QEMU's `virt -smp 4 -bios none`. */

#include "bare.h"

#define HARTS 4
#define SCRATCH_BYTES 8192
/* A hart's software interrupt. It stays pending, so a wake that comes before the wait is not lost. */
#define CLINT_MSIP ((volatile uint32_t *)0x02000000)
/* Counts up at 10 MHz. */
#define CLINT_MTIME ((volatile uint32_t *)0x0200bff8)
#define MSTATUS_MIE 8
#define MIE_MSIE 8

static uintptr_t semihost(uintptr_t operation, const uintptr_t *arguments) {
    register uintptr_t a0 __asm__("a0") = operation;
    register const uintptr_t *a1 __asm__("a1") = arguments;
    __asm__ volatile(".balign 16; .option push; .option norvc;"
                     "slli zero, zero, 0x1f; ebreak; srai zero, zero, 7; .option pop"
                     : "+r"(a0) : "r"(a1) : "memory");
    return a0;
}

static uintptr_t hart(void) {
    uintptr_t id;
    __asm__("csrr %0, mhartid" : "=r"(id));
    return id;
}

static uintptr_t enter_critical(void) {
    uintptr_t status;
    __asm__ volatile("csrrci %0, mstatus, %1" : "=r"(status) : "i"(MSTATUS_MIE) : "memory");
    return status & MSTATUS_MIE;
}

static void leave_critical(uintptr_t status) {
    __asm__ volatile("csrs mstatus, %0" : : "r"(status) : "memory");
}

static void wait(void) {
    while (!CLINT_MSIP[hart()]) __asm__ volatile("wfi");
    CLINT_MSIP[hart()] = 0;
    __asm__ volatile("fence" : : : "memory");
}

static void wake(void) {
    __asm__ volatile("fence" : : : "memory");
    for (int id = 0; id < HARTS; id++) CLINT_MSIP[id] = 1;
}

static uint64_t now_ns(void) {
    uint32_t high, low;
    do {
        high = CLINT_MTIME[1];
        low = CLINT_MTIME[0];
    } while (high != CLINT_MTIME[1]);
    return ((uint64_t)high << 32 | low) * 100;
}

/* On a real chip, each would lie in its core's tightly coupled memory. */
static _Alignas(128) char scratch[HARTS][SCRATCH_BYTES];

clbake_board board = {
    .size = sizeof board,
    .heap = heap_start,
    .scratch = scratch[0],
    .scratch_bytes = SCRATCH_BYTES,
    .enter_critical = enter_critical,
    .leave_critical = leave_critical,
    .wait = wait,
    .wake = wake,
    .now_ns = now_ns,
    .log = board_write,
};

int board_start(void) {
    int error = clbake_init(&board);
    if (error) return error;
    wake();
    return HARTS;
}

void start_hart(void) {
    __asm__ volatile("csrw mtvec, %0; csrw mie, %1" : : "r"(fault), "r"(MIE_MSIE));
    if (hart() == 0) set_up_memory();
    else wait();
    __asm__ volatile("fence.i" : : : "memory");
    if (hart() == 0) board_exit(main());
    clbake_work(scratch[hart()], SCRATCH_BYTES);
}

/* Each hart gets 64 KiB of stack. */
__attribute__((section(".start"), naked)) void reset(void) {
    __asm__("csrr t0, mhartid; slli t0, t0, 16; la sp, stack_top; sub sp, sp, t0; j start_hart");
}
