/* The simulated hardware: threads that run RV64IMAFD, one work-group at a time. */

#include <stdint.h>

enum {
    THREADS = 64,
    STACK_BYTES = 0x4000,
    /* The memory map. An access outside it traps. */
    PROGRAM = 0x1000,
    LOCAL = 0x80000,
    ARGUMENTS = 0x90000,
    STACKS = 0x92000,
    BUFFERS = STACKS + THREADS * STACK_BYTES,
    MEMORY_BYTES = 0x1000000,
};

enum activity { DONE, BUSY, AT_BARRIER, TRAPPED };

struct thread {
    uint64_t pc, x[32], f[32];
    /* The CSRs from 0xcc0: the local id, then the group's. */
    uint64_t ids[6];
    enum activity activity;
};

struct machine {
    /* A launch's registers. */
    uint64_t entry, local_size[3], num_groups[3];
    /* Counts instructions, which take a nanosecond each. */
    uint64_t clock;
    uint64_t trap_pc;

    uint64_t next_group;
    struct thread threads[THREADS];
    unsigned char memory[MEMORY_BYTES];
};

/* Begins the launch that the registers describe. */
void machine_start(struct machine *machine);
/* Lets each thread run a few instructions. Gives BUSY, DONE or TRAPPED. */
enum activity machine_run(struct machine *machine);
