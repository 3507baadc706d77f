/* What the examples ask of a board. Each of the other C files here is one. */

#ifndef BOARD_H
#define BOARD_H

#include <stddef.h>
#include <stdint.h>

#include <clbake.h>

void board_write(const char *text, size_t length);
_Noreturn void board_exit(int status);

/* Hands the runtime its memory and hooks, and has any other cores join it. Returns the number of
 * cores, or an error code. */
int board_start(void);

#if !__STDC_HOSTED__
/* What board_start passes to clbake_init. */
extern clbake_board board;
#endif

#endif
