/* The loaders, against a /sys and a /dev that behave as Xilinx's fpga-mgr.c and of/configfs.c do.
 * Link with --wrap for mmap, write, close, mkdir and rmdir. Once loaded, the fabric is the simulator. */

#include "overlay.h"
#include <errno.h>
#include <sys/stat.h>

#define MANAGER "fake/sys/class/fpga_manager/fpga0"
#define OVERLAY "fake/sys/kernel/config/device-tree/overlays/clbake-overlay"
#define SHELL(...) OK(system(FORMAT(__VA_ARGS__)))

static int is_programmed, loads, load_fails, is_tree_written;

/* The kernel finds a bitstream by its name, and takes it only whole and with no flags. */
static int program_fabric(const char *name, size_t length) {
    loads++;
    is_programmed = !load_fails && !system(FORMAT("cmp -s design.bit fake/firmware/%.*s", (int)length, name));
    is_programmed &= !system("grep -qx 0 " MANAGER "/flags");
    SHELL("echo %s >" MANAGER "/state", is_programmed ? "operating" : "write error");
    return is_programmed;
}

static int is_file(int fd, const char *path) {
    struct stat opened, named;
    return !fstat(fd, &opened) && !stat(path, &named) && opened.st_ino == named.st_ino && opened.st_dev == named.st_dev;
}

ssize_t __real_write(int, const void *, size_t);
ssize_t __wrap_write(int fd, const void *bytes, size_t count) {
    if (is_file(fd, MANAGER "/firmware"))
        return program_fabric(bytes, count) ? (ssize_t)count : (errno = EINVAL, -1);
    if (is_file(fd, MANAGER "/flags"))
        OK(ftruncate(fd, 0));
    is_tree_written |= is_file(fd, OVERLAY "/dtbo");
    return __real_write(fd, bytes, count);
}

/* A tree is applied at its close, whose result does not tell how that went. It brings its own flags. */
int __real_close(int);
int __wrap_close(int fd) {
    if (is_tree_written && is_file(fd, OVERLAY "/dtbo")) {
        SHELL("cmp -s design.dtbo " OVERLAY "/dtbo && echo 0 >" MANAGER "/flags");
        if (program_fabric("design.bin", 10))
            SHELL("echo applied >" OVERLAY "/status && mv fake/hidden fake/sys/class/uio");
    }
    return __real_close(fd);
}

int __real_mkdir(const char *, mode_t);
int __wrap_mkdir(const char *path, mode_t mode) {
    int result = __real_mkdir(path, mode);
    if (result == 0 && !strcmp(path, OVERLAY))
        SHELL("touch " OVERLAY "/dtbo && echo unapplied >" OVERLAY "/status");
    return result;
}

int __wrap_rmdir(const char *path) { return system(FORMAT("rm -r %s", path)); }

/* An access to a fabric with no design ends the test, as it could hang a Zynq. */
void *__real_mmap(void *, size_t, int, int, int, off_t);
void *__wrap_mmap(void *at, size_t bytes, int protection, int flags, int fd, off_t offset) {
    if (fd >= 0 && !is_programmed && access("fake/loaded.bit", F_OK))
        return __real_mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return __real_mmap(at, bytes, protection, flags, fd, offset);
}

/* The last user left the flag for a partial load. */
static void boot(const char *loader) {
    SHELL("rm -rf fake && mkdir -p " MANAGER " $(dirname " OVERLAY ") fake/dev fake/firmware fake/tmp"
          " && ln -s \"$CLBAKE_SYS_ROOT/class/uio\" fake/sys/class && ln -s \"$CLBAKE_DEV_ROOT/uio0\" fake/dev"
          " && cd " MANAGER " && echo unknown >state && echo 1 >flags && touch firmware");
    if (!strcmp(loader, "device-tree"))
        SHELL("mv fake/sys/class/uio fake/hidden");
    setenv("CLBAKE_SYS_ROOT", "fake/sys", 1), setenv("CLBAKE_DEV_ROOT", "fake/dev", 1);
    setenv("CLBAKE_OVERLAY_LOADER", loader, 1), setenv("TMPDIR", "fake/tmp", 1);
}

static inline void check_loads_once(void) {
    int before = loads;
    open_device();
    close_device();
    open_device();
    check_device_works();
    EQUAL(before + 1, loads);
}

#if defined(OUTSIDE)
BARE_CASE(a_bitstream_outside_the_program_must_be_there_and_whole) {
    boot("fpga-manager");
    check_device_is_unavailable();
    SHELL("tr 7 8 <design.bit >fake/firmware/$(ls out/firmware)");
    check_device_is_unavailable();
    EQUAL(0, loads);
    SHELL("cp out/firmware/* fake/firmware");
    check_loads_once();
}
#elif defined(DAMAGED)
BARE_CASE(nothing_is_loaded_from_a_damaged_program) {
    boot("fpga-manager");
    check_device_is_unavailable();
    EQUAL(0, loads);
}
#else
static void check_failed_load_can_be_tried_again(const char *loader) {
    boot(loader);
    load_fails = 1;
    check_device_is_unavailable();
    load_fails = 0;
    check_loads_once();
}

BARE_CASE(the_fpga_manager_loads) { check_failed_load_can_be_tried_again("fpga-manager"); }

BARE_CASE(a_device_tree_overlay_loads) { check_failed_load_can_be_tried_again("device-tree"); }

BARE_CASE(an_overlay_that_was_left_behind_is_replaced) {
    boot("device-tree");
    SHELL("mkdir " OVERLAY);
    check_loads_once();
}

BARE_CASE(a_read_only_manager_is_named) {
    boot("fpga-manager");
    SHELL("rm " MANAGER "/firmware " MANAGER "/flags");
    check_device_is_unavailable();
}

BARE_CASE(a_load_that_gives_another_design_is_an_error) {
    boot("fpga-manager");
    setenv("CLBAKE_OVERLAY_DESIGN_ID", "1", 1);
    check_device_is_unavailable();
    check_device_is_unavailable();
    EQUAL(2, loads);
}

BARE_CASE(a_command_loads_and_may_fail_or_hang) {
    boot("command");
    const char *commands[] = {"no-such-loader\n{bitstream}", "false\n{bitstream}", "tail\n-n0\n-f\n{bitstream}"};
    setenv("CLBAKE_OVERLAY_LOAD_TIME_LIMIT_MS", "1000", 1);
    for (size_t i = 0; i < COUNT(commands); i++) {
        setenv("CLBAKE_OVERLAY_COMMAND", commands[i], 1);
        check_device_is_unavailable();
    }
    unsetenv("CLBAKE_OVERLAY_LOAD_TIME_LIMIT_MS");
    setenv("CLBAKE_OVERLAY_COMMAND", "cp\n{bitstream}\nfake/loaded.bit", 1);
    open_device();
    check_device_works();
    SHELL("cmp design.bit fake/loaded.bit && rmdir fake/tmp");
}
#endif
