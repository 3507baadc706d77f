/* clbake's additions to OpenCL: who runs kernels, and which bundles are linked. */

#ifndef CLBAKE_H
#define CLBAKE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Linux only. */

/* One worker for each CPU of the process, less one for the thread that waits. */
#define CLBAKE_DEFAULT_WORKERS (-1)

typedef struct clbake_config {
    /* sizeof(clbake_config), by which later releases know this version. */
    size_t size;
    /* Threads to start, at most 255. With 0, work runs only in blocking calls and clbake_poll. */
    int workers;
    /* 0 for normal scheduling, or a SCHED_FIFO priority from 1 to 99. */
    int priority;
    /* The CPU of each worker, used in turn; or NULL for all CPUs of the process. */
    const int *cpus;
    unsigned cpu_count;
    /* For workers that have not started yet. Less than 1 MiB means 1 MiB. */
    size_t stack_bytes;
} clbake_config;

#define CLBAKE_CONFIG_INIT {sizeof(clbake_config), CLBAKE_DEFAULT_WORKERS, 0, NULL, 0, 0}

/* Applies the configuration, or the defaults for NULL, and starts every worker at once.
 *
 * Returns CL_SUCCESS, CL_INVALID_VALUE, CL_OUT_OF_RESOURCES if a thread cannot be started, or
 * CL_INVALID_OPERATION if the system refuses the CPUs or the priority. After a failure the earlier
 * configuration holds. */
int clbake_configure(const clbake_config *config);

/* Bare metal only. */

/* What stands in for an operating system. Any hook may be NULL, and none may call the runtime. */
typedef struct clbake_board {
    /* sizeof(clbake_board), by which later releases know this version. */
    size_t size;
    /* For all objects and buffers. The runtime keeps it for good. */
    void *heap;
    size_t heap_bytes;
    /* Kernels' local memory, for threads with none of their own; or NULL and 0 to use the heap. */
    void *scratch;
    size_t scratch_bytes;
    /* Keep other tasks off the calling core, and undo that. Pairs nest, and leave_critical gets what
     * its enter_critical returned. Needed where tasks that use the runtime pre-empt each other. */
    uintptr_t (*enter_critical)(void);
    void (*leave_critical)(uintptr_t state);
    /* wake ends the present or else the next wait of every core and task that uses the runtime. wait
     * may also return for no reason. Without them, a thread that waits spins. */
    void (*wait)(void);
    void (*wake)(void);
    /* For profiling. Without it, every time is 0. */
    uint64_t (*now_ns)(void);
    /* For kernels' printf and the runtime's warnings. The text has no final NUL. */
    void (*log)(const char *text, size_t length);
} clbake_board;

/* Copies the board. Call it once, before any OpenCL function.
 *
 * Returns CL_SUCCESS, CL_INVALID_OPERATION for a second call, or CL_INVALID_VALUE for a heap under
 * 64 bytes or half of a pair of fields. */
int clbake_init(const clbake_board *board);

/* Makes the calling core or task a worker, and never returns. Its kernels keep their local memory in
 * scratch, which may be NULL, if it fits there. */
#ifdef __GNUC__
__attribute__((noreturn))
#endif
void clbake_work(void *scratch, size_t scratch_bytes);

/* Every target. */

/* Writes the hash of a linked bundle, as `clbake inspect` shows it. The default bundle is number 0.
 * Returns CL_SUCCESS, or CL_INVALID_VALUE past the last bundle. */
int clbake_get_hash(size_t bundle, unsigned char hash[32]);

/* Runs at most max_groups work-groups of the commands that are ready, on the calling thread and
 * any workers. 16 KiB of a transfer counts as a group, and so does a command with no work.
 * Returns 1 if a command is still ready, and otherwise 0. */
int clbake_poll(size_t max_groups);

#ifdef __cplusplus
}
#endif

#endif
