/* What the preloaded library and the simulator say on the socket that stands for /dev/uio0.
 * A message of four bytes is UIO's own: to the simulator it arms the interrupt, and from it, it is one. */
#pragma once
#include <stdint.h>

/* LOAD is answered with the word, and LOCK with 1 if it was had. STORE is not answered. */
enum { LOAD, STORE, LOCK };

struct message {
    uint32_t kind, offset, value;
};
