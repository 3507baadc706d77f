/* What the bare boards share: start-up, and output and exit through a debugger's semihosting. */

#include "board.h"

/* From sections.ld. */
extern char heap_start[], heap_end[], stack_top[];
extern char data_start[], data_end[], data_image[], bss_start[], bss_end[];
extern char fast_code_start[], fast_code_end[], fast_code_image[];

int main(void);

enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_EXIT_EXTENDED = 0x20 };
static uintptr_t semihost(uintptr_t operation, const uintptr_t *arguments);

static uintptr_t console;

void board_write(const char *text, size_t length) {
    semihost(SYS_WRITE, (uintptr_t[]){console, (uintptr_t)text, length});
}

void board_exit(int status) {
    const uintptr_t application_exit = 0x20026;
    for (;;) semihost(SYS_EXIT_EXTENDED, (uintptr_t[]){application_exit, status});
}

static void load(char *to, const char *end, const char *image) {
    while (to < end) *to++ = *image++;
}

static void set_up_memory(void) {
    load(data_start, data_end, data_image);
    load(fast_code_start, fast_code_end, fast_code_image);
    for (char *byte = bss_start; byte < bss_end; byte++) *byte = 0;
    const uintptr_t for_writing = 4;
    console = semihost(SYS_OPEN, (uintptr_t[]){(uintptr_t)":tt", for_writing, 3});
    board.heap_bytes = heap_end - heap_start;
}

/* RISC-V's trap vector needs the alignment. */
__attribute__((aligned(4))) static void fault(void) {
    board_write("fault\n", 6);
    board_exit(2);
}
