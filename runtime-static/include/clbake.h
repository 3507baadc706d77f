/* clbake's additions to OpenCL: control over the threads that run kernels. */

#ifndef CLBAKE_H
#define CLBAKE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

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

/* Runs at most max_groups work-groups of the commands that are ready, on the calling thread and
 * any workers. 16 KiB of a transfer counts as a group, and so does a command with no work.
 * Returns 1 if a command is still ready, and otherwise 0. */
int clbake_poll(size_t max_groups);

#ifdef __cplusplus
}
#endif

#endif
