/* The overlay through its UART's pins, on a cable that this program can spoil. */

#include "overlay.h"
#include <poll.h>
#include <pthread.h>

enum { TO_DEVICE, FROM_DEVICE };

static int far_end = -1;
static pthread_t carrier;
static atomic_int is_plugged, is_silent, spoiled[2];
/* Frames to pass between two that are damaged; 0 for none. */
static atomic_int period[2];

/* Flips a bit, drops a byte or adds one, by turns, in the first word of some frames. */
static void pass_on(int way, unsigned char byte, int to) {
    static int frames[2], place[2];
    place[way] = byte == 0xc0 ? 0 : place[way] + 1;
    int copies = 1;
    if (place[way] == 3 && period[way] && ++frames[way] % period[way] == 0) {
        copies = spoiled[way]++ % 3;
        byte ^= copies == 1;
    }
    while (copies-- && !is_silent)
        EQUAL(1, write(to, &byte, 1));
}

static void *carry(void *near_end) {
    struct pollfd ends[] = {{(intptr_t)near_end, POLLIN}, {far_end, POLLIN}};
    while (is_plugged) {
        unsigned char bytes[256];
        poll(ends, 2, 10);
        for (int way = 0; way < 2; way++) {
            ssize_t count = ends[way].revents & POLLIN ? read(ends[way].fd, bytes, sizeof bytes) : 0;
            for (ssize_t i = 0; i < count; i++)
                pass_on(way, bytes[i], ends[!way].fd);
        }
    }
    close(ends[0].fd);
    return NULL;
}

static void plug_in(void) {
    if (far_end < 0)
        far_end = open(FORMAT("%s/ttyUSB0", getenv("CLBAKE_DEV_ROOT")), O_RDWR | O_NOCTTY);
    int near_end = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(far_end >= 0 && !grantpt(near_end) && !unlockpt(near_end) && open(ptsname(near_end), O_RDWR | O_NOCTTY) >= 0);
    unlink("cable");
    OK(symlink(ptsname(near_end), "cable"));
    setenv("CLBAKE_OVERLAY_SERIAL", "cable", 1), setenv("CLBAKE_OVERLAY_LINK_TIME_LIMIT_MS", "3000", 1);
    is_plugged = 1;
    OK(pthread_create(&carrier, NULL, carry, (void *)(intptr_t)near_end));
}

static void unplug(void) {
    is_plugged = 0;
    OK(pthread_join(carrier, NULL));
}

BARE_CASE(a_missing_port_is_not_listed) {
    setenv("CLBAKE_OVERLAY_SERIAL", "/dev/ttyUSB9", 1);
    EQUAL(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
}

BARE_CASE(damaged_frames_are_sent_again_and_count_once) {
    cl_uint *words = (cl_uint *)random_bytes(1200), found[300];
    plug_in();
    open_device();
    period[TO_DEVICE] = 7;
    period[FROM_DEVICE] = 4;
    cl_mem buffer = buffer_of(words, sizeof found);
    add(buffer, 300, 1);
    OK(fetch(buffer, found, sizeof found));
    for (int i = 0; i < 300; i++)
        EQUAL(words[i] + 1, found[i]);
    while (spoiled[TO_DEVICE] < 3 || spoiled[FROM_DEVICE] < 3)
        check_device_works();
}

static void lose_link_in_a_launch(void (*lose)(void), void (*restore)(void)) {
    plug_in();
    open_device();
    cl_uint words[2] = {0};
    cl_mem only_there = buffer_of(words, sizeof words), also_here = buffer_of(words, sizeof words);
    add(only_there, 1, 1);
    add(also_here, 1, 1);
    OK(fetch(also_here, words, sizeof words));
    cl_kernel kernel = new_kernel("spin");
    ARG(kernel, 0, buffer_of(words, sizeof words));
    cl_event spinning = start(kernel, 1, 1);
    EVENTUALLY(status_of(spinning) == CL_RUNNING);
    usleep(300000);
    lose();
    EQUAL(CL_OUT_OF_RESOURCES, outcome_of(spinning));
    restore();
    CHECK(fetch(only_there, words, sizeof words) != CL_SUCCESS);
    add(also_here, 1, 1);
    OK(fetch(also_here, words, sizeof words));
    EQUAL(2, words[0]);
}

static void toggle_silence(void) { is_silent = !is_silent; }

BARE_CASE(an_unplugged_cable_fails_the_launch_and_loses_only_what_was_only_there) {
    lose_link_in_a_launch(unplug, plug_in);
}

BARE_CASE(so_does_a_board_that_falls_silent) { lose_link_in_a_launch(toggle_silence, toggle_silence); }
