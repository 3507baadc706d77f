/* Arm's MPS2 with a Cortex-M4F or M7, as QEMU's mps2-an386 and mps2-an500. */

#include "bare.h"

#define CPACR (*(volatile uint32_t *)0xe000ed88)
/* Counts up at 25 MHz. */
#define FPGAIO_COUNTER (*(volatile uint32_t *)0x40028018)

static uintptr_t semihost(uintptr_t operation, const uintptr_t *arguments) {
    register uintptr_t r0 __asm__("r0") = operation;
    register const uintptr_t *r1 __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

static uintptr_t enter_critical(void) {
    uintptr_t mask;
    __asm__ volatile("mrs %0, primask; cpsid i" : "=r"(mask) : : "memory");
    return mask;
}

static void leave_critical(uintptr_t mask) {
    __asm__ volatile("msr primask, %0" : : "r"(mask) : "memory");
}

/* Right if it is called at least once in each of the counter's rounds of 171 s. */
static uint64_t now_ns(void) {
    static uint64_t ticks;
    ticks += (uint32_t)(FPGAIO_COUNTER - (uint32_t)ticks);
    return ticks * 40;
}

/* With one task, nothing is ever waited for. */
clbake_board board = {
    .size = sizeof board,
    .heap = heap_start,
    .enter_critical = enter_critical,
    .leave_critical = leave_critical,
    .now_ns = now_ns,
    .log = board_write,
};

int board_start(void) {
    int error = clbake_init(&board);
    return error ? error : 1;
}

void reset(void) {
    CPACR |= 0xf << 20; /* Switches the FPU on. */
    set_up_memory();
    __asm__ volatile("dsb; isb" : : : "memory");
    board_exit(main());
}

__attribute__((section(".start"), used)) static void *const vectors[] = {stack_top, reset, fault, fault};
