/* The driver of the simulated device in machine.h. */

#include <clbake_driver.h>
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "machine.h"

struct state {
    struct machine machine;
    /* The program memory holds one image at a time. */
    const char *image;
};

static int fail(clbake_device *device, const char *why) {
    device->report(device, why);
    return CLBAKE_FAILED;
}

static int probe(clbake_device *device) {
    device->memory_bytes = MEMORY_BYTES - BUFFERS;
    return CLBAKE_OK;
}

static int open_device(clbake_device *device) {
    if (!(device->state = calloc(1, sizeof(struct state))))
        return fail(device, "there is no memory for the simulator");
    device->set_heap(device, BUFFERS, MEMORY_BYTES - BUFFERS);
    return CLBAKE_OK;
}

static void close_device(clbake_device *device) { free(device->state); }

static struct machine *machine_of(clbake_device *device) { return &((struct state *)device->state)->machine; }

static int write_memory(clbake_device *device, uint64_t to, const void *from, size_t bytes) {
    memcpy(machine_of(device)->memory + to, from, bytes);
    return CLBAKE_OK;
}

static int read_memory(clbake_device *device, void *to, uint64_t from, size_t bytes) {
    memcpy(to, machine_of(device)->memory + from, bytes);
    return CLBAKE_OK;
}

static int copy(clbake_device *device, uint64_t to, uint64_t from, uint64_t bytes) {
    return write_memory(device, to, machine_of(device)->memory + from, bytes);
}

static const Elf64_Shdr *section(const char *image, int index) {
    return (const Elf64_Shdr *)(image + ((const Elf64_Ehdr *)image)->e_shoff) + index;
}

static int load(clbake_device *device, const void *image, size_t bytes, uint64_t *code) {
    struct state *state = device->state;
    if (state->image)
        return CLBAKE_NO_MEMORY;
    for (int index = 0; index < ((const Elf64_Ehdr *)image)->e_shnum; index++) {
        const Elf64_Shdr *part = section(image, index);
        if (part->sh_type == SHT_PROGBITS && part->sh_flags & SHF_ALLOC)
            write_memory(device, part->sh_addr, (const char *)image + part->sh_offset, part->sh_size);
    }
    state->image = image;
    *code = 0;
    return CLBAKE_OK;
}

static void unload(clbake_device *device, uint64_t code) { ((struct state *)device->state)->image = NULL; }

/* The address of a symbol, or 0. */
static uint64_t find(const char *image, const char *name) {
    for (int index = 0; index < ((const Elf64_Ehdr *)image)->e_shnum; index++) {
        const Elf64_Shdr *table = section(image, index);
        const Elf64_Sym *symbols = (const Elf64_Sym *)(image + table->sh_offset);
        for (size_t i = 0; table->sh_type == SHT_SYMTAB && i < table->sh_size / sizeof *symbols; i++)
            if (!strcmp(image + section(image, table->sh_link)->sh_offset + symbols[i].st_name, name))
                return symbols[i].st_value;
    }
    return 0;
}

static int launch(clbake_device *device, const clbake_launch *launch) {
    struct state *state = device->state;
    struct machine *machine = &state->machine;
    if (launch->block_bytes > STACKS - ARGUMENTS ||
        find(state->image, "__clbake_local_arguments") + launch->scratch_bytes > ARGUMENTS) {
        device->report(device, "the arguments do not fit");
        return CLBAKE_UNSUPPORTED;
    }
    write_memory(device, ARGUMENTS, launch->block, launch->block_bytes);
    machine->entry = find(state->image, launch->name);
    memcpy(machine->local_size, launch->local_size, sizeof machine->local_size);
    memcpy(machine->num_groups, launch->num_groups, sizeof machine->num_groups);
    machine_start(machine);
    return CLBAKE_OK;
}

static uint64_t now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000ull + time.tv_nsec;
}

/* Real hardware would run by itself, and this would only look at a status register. */
static int wait_for_kernel(clbake_device *device, uint64_t timeout_ns, uint64_t *busy_ns) {
    struct machine *machine = machine_of(device);
    uint64_t deadline = now_ns() + timeout_ns;
    enum activity activity;
    while ((activity = machine_run(machine)) == BUSY)
        if (now_ns() >= deadline)
            return CLBAKE_RUNNING;
    if (activity == TRAPPED) {
        char text[64];
        snprintf(text, sizeof text, "a thread trapped at %#llx", (unsigned long long)machine->trap_pc);
        return fail(device, text);
    }
    *busy_ns = machine->clock;
    return CLBAKE_OK;
}

/* The machine runs only within wait, so it has stopped already. */
static int stop(clbake_device *device) { return CLBAKE_OK; }

const clbake_driver clbake_driver_toy = {
    .version = CLBAKE_DRIVER_VERSION,
    .probe = probe,
    .open = open_device,
    .close = close_device,
    .write = write_memory,
    .read = read_memory,
    .load = load,
    .unload = unload,
    .launch = launch,
    .wait = wait_for_kernel,
    .stop = stop,
    .copy = copy,
};
