/* The desktop, where the examples give the results that a board must match. */

#include <stdio.h>
#include <stdlib.h>

#include "board.h"

void board_write(const char *text, size_t length) {
    fwrite(text, 1, length, stdout);
}

void board_exit(int status) {
    exit(status);
}

int board_start(void) {
    clbake_config config = CLBAKE_CONFIG_INIT;
    config.workers = 1;
    int error = clbake_configure(&config);
    return error ? error : config.workers + 1;
}
