/* What can go wrong with an overlay that is reached through UIO. Link with --wrap=mmap. */

#include "overlay.h"

static void *window;

void *__real_mmap(void *, size_t, int, int, int, off_t);
void *__wrap_mmap(void *at, size_t bytes, int protection, int flags, int fd, off_t offset) {
    void *mapped = __real_mmap(at, bytes, protection, flags, fd, offset);
    return fd >= 0 ? window = mapped : mapped;
}

/* A buffer whose only current copy is on the device, and holds 42. */
static cl_mem resident(void) {
    cl_mem buffer = buffer_of((cl_uint[]){40, 0}, 8);
    add(buffer, 1, 2);
    return buffer;
}

static void check_holds_42(cl_mem buffer) {
    cl_uint word;
    OK(fetch(buffer, &word, sizeof word));
    EQUAL(42, word);
}

BARE_CASE(an_absent_board_is_not_listed) {
    setenv("CLBAKE_SYS_ROOT", "nowhere", 1), setenv("CLBAKE_LOG", "1", 1);
    EQUAL(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
}

BARE_CASE(a_device_in_use_is_refused_until_it_is_free) {
    int opened[2], done[2];
    char byte;
    CHECK(!pipe(opened) && !pipe(done));
    if (fork() == 0) {
        open_device();
        cl_mem kept = resident();
        CHECK(write(opened[1], "", 1) == 1 && read(done[0], &byte, 1) == 1);
        check_holds_42(kept);
        _exit(0);
    }
    close(opened[1]);
    EQUAL(1, read(opened[0], &byte, 1));
    check_device_is_unavailable();
    int status;
    CHECK(write(done[1], "", 1) == 1 && wait(&status) > 0 && status == 0);
    open_device();
    check_device_works();
}

CASE(a_trap_fails_its_launch_and_spares_other_buffers) {
    cl_kernel kernel = new_kernel("poke");
    /* A null pointer, an address past all memory, one in the code, and a misaligned one. */
    cl_int offsets[] = {0, 1 << 27, 1 << 24, 1};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        cl_mem kept = resident(), victim = i == 0 || i == 2 ? NULL : resident();
        ARG(kernel, 0, victim);
        ARG(kernel, 1, offsets[i]);
        EQUAL(CL_OUT_OF_RESOURCES, run(kernel, 8, 1));
        check_holds_42(kept);
        CHECK(!victim || fetch(victim, (cl_uint[1]){0}, 4) != CL_SUCCESS);
        check_device_works();
    }
}

CASE(a_kernel_that_outlasts_its_limit_is_stopped) {
    cl_kernel kernel = new_kernel("spin");
    cl_mem kept = resident();
    ARG(kernel, 0, resident());
    setenv("CLBAKE_OVERLAY_TIME_LIMIT_MS", "200", 1);
    EQUAL(CL_OUT_OF_RESOURCES, run(kernel, 4, 1));
    unsetenv("CLBAKE_OVERLAY_TIME_LIMIT_MS");
    check_holds_42(kept);
    check_device_works();
}

CASE(a_fabric_that_was_reloaded_gives_no_stale_data) {
    cl_mem lost = resident();
    put(window, 0x364, 0);
    CHECK(fetch(lost, (cl_uint[1]){0}, 4) != CL_SUCCESS);
    check_device_works();
    CHECK(fetch(lost, (cl_uint[1]){0}, 4) != CL_SUCCESS);
}

/* The kernel never ends, so that all this happens while it runs. */
CASE(the_host_goes_on_while_a_kernel_runs_and_the_next_process_gets_a_sound_device) {
    cl_kernel kernel = new_kernel("spin");
    cl_mem kept = resident();
    ARG(kernel, 0, resident());
    cl_event spinning = start(kernel, 1, 1);
    EVENTUALLY(status_of(spinning) == CL_RUNNING);
    queue = new_queue(0);
    check_holds_42(kept);
    EQUAL(CL_RUNNING, status_of(spinning));
}

CASE(the_next_process) { check_device_works(); }
