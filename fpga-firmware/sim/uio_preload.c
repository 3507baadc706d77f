/* Does for a program what the kernel's UIO driver would, with the simulator as the device.
 *
 * The device's node is a socket, which this connects to in place of opening. Its mapping has no
 * access, and each fault in it becomes one AXI transaction. Anything but an aligned 32-bit load or
 * store ends the program, as it might on a real bus. */

#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <ucontext.h>
#include <unistd.h>

#include "messages.h"

static struct sockaddr_un node = {.sun_family = AF_UNIX};
static struct sigaction programs_action;
/* Only the holder of the device's lock maps it, so there is one mapping at a time. */
static char *window;
static size_t window_bytes;
static int bus = -1;

__attribute__((constructor)) static void find_node(void) {
    const char *path = getenv("CLBAKE_SIM_NODE");
    strncpy(node.sun_path, path ? path : "", sizeof node.sun_path - 1);
}

static int connect_to_node(void) {
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (connect(fd, (struct sockaddr *)&node, sizeof node) == 0)
        return fd;
    close(fd);
    errno = ENODEV;
    return -1;
}

static int is_node(int fd) {
    struct sockaddr_un peer = {0};
    socklen_t bytes = sizeof peer;
    int saved = errno, known = fd >= 0 && getpeername(fd, (struct sockaddr *)&peer, &bytes) == 0;
    errno = saved;
    return known && peer.sun_family == AF_UNIX && node.sun_path[0] && !strcmp(peer.sun_path, node.sun_path);
}

/* A simulator that is gone reads as all ones, like a bus with nothing on it. */
static uint32_t ask(int fd, struct message message) {
    uint32_t answer = UINT32_MAX;
    while (send(fd, &message, sizeof message, MSG_NOSIGNAL) < 0 && errno == EINTR) {}
    while (message.kind != STORE && recv(fd, &answer, sizeof answer, 0) < 0 && errno == EINTR) {}
    return answer;
}

static void refuse(void) {
    static const char text[] = "clbake sim: an access to the device is not an aligned 32-bit load or store\n";
    (void)!write(STDERR_FILENO, text, sizeof text - 1);
    abort();
}

/* Does the x86-64 `mov` at which the program stands. */
static void emulate(greg_t *registers, uint32_t offset) {
    static const int numbered[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                   REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    const uint8_t *code = (const uint8_t *)registers[REG_RIP];
    int prefix = (*code & 0xf8) == 0x40 ? *code++ : 0;
    int opcode = *code++, operands = *code++, mode = operands >> 6, base = operands & 7;
    greg_t *other = &registers[numbered[(operands >> 3 & 7) | (prefix & 4) << 1]];
    if (base == 4)
        base = *code++ & 7;
    code += mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;

    struct message message = {STORE, offset, *other};
    if (offset % 4 || (opcode != 0x8b && opcode != 0x89 && opcode != 0xc7))
        refuse();
    if (opcode == 0xc7)
        memcpy(&message.value, code, 4), code += 4;
    if (opcode == 0x8b)
        message.kind = LOAD, *other = ask(bus, message);
    else
        ask(bus, message);
    registers[REG_RIP] = (greg_t)code;
}

static void on_fault(int number, siginfo_t *info, void *context) {
    size_t offset = (char *)info->si_addr - window;
    int saved = errno;
    if (window && offset < window_bytes)
        emulate(((ucontext_t *)context)->uc_mcontext.gregs, offset);
    else if (programs_action.sa_flags & SA_SIGINFO)
        programs_action.sa_sigaction(number, info, context);
    else
        sigaction(SIGSEGV, &programs_action, NULL); /* The fault comes again. */
    errno = saved;
}

int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    int fd = syscall(SYS_openat, AT_FDCWD, path, flags, va_arg(rest, mode_t));
    va_end(rest);
    char real[PATH_MAX];
    if (fd < 0 && errno == ENXIO && realpath(path, real) && !strcmp(real, node.sun_path))
        return connect_to_node();
    return fd;
}

int flock(int fd, int operation) {
    if (!is_node(fd))
        return syscall(SYS_flock, fd, operation);
    if (ask(fd, (struct message){.kind = LOCK}) == 1)
        return 0;
    errno = EWOULDBLOCK;
    return -1;
}

void *mmap(void *at, size_t bytes, int protection, int flags, int fd, off_t offset) {
    if (flags & MAP_ANONYMOUS || !is_node(fd))
        return (void *)syscall(SYS_mmap, at, bytes, protection, flags, fd, offset);
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, before;
    sigaction(SIGSEGV, &action, &before);
    if (before.sa_sigaction != on_fault)
        programs_action = before;
    close(bus);
    bus = connect_to_node();
    window_bytes = bytes;
    return window = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int munmap(void *at, size_t bytes) {
    if (at == window)
        window = NULL;
    return syscall(SYS_munmap, at, bytes);
}
