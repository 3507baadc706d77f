/* Stands between the runtime and the driver, and tries the driver's transfers with no kernel. */

#include <clbake_driver.h>

#include "self-test.h"

extern const clbake_driver DRIVER;
clbake_driver SPY;

static clbake_device *opened;

#define WATCH(name, parameters, arguments)                                                           \
    static int spy_##name parameters {                                                               \
        opened = own, driver_call = #name;                                                           \
        int status = DRIVER.name arguments;                                                          \
        driver_call = NULL;                                                                          \
        return status;                                                                               \
    }

WATCH(probe, (clbake_device *own), (own))
WATCH(open, (clbake_device *own), (own))
WATCH(write, (clbake_device *own, uint64_t to, const void *from, size_t bytes), (own, to, from, bytes))
WATCH(read, (clbake_device *own, void *to, uint64_t from, size_t bytes), (own, to, from, bytes))
WATCH(load, (clbake_device *own, const void *image, size_t bytes, uint64_t *code), (own, image, bytes, code))
WATCH(launch, (clbake_device *own, const clbake_launch *launch), (own, launch))
WATCH(wait, (clbake_device *own, uint64_t timeout_ns, uint64_t *busy_ns), (own, timeout_ns, busy_ns))

void watch_driver(void) {
    SPY = DRIVER;
#define REPLACE(name) SPY.name = DRIVER.name ? spy_##name : NULL
    REPLACE(probe), REPLACE(open), REPLACE(write), REPLACE(read), REPLACE(load), REPLACE(launch), REPLACE(wait);
}

enum { MOST_BYTES = 70000, MARGIN = 8 };

static size_t block_bytes;

struct block {
    uint64_t address;
    int is_in_heap;
    /* What it should hold. */
    unsigned char bytes[MOST_BYTES];
};

static void allocate(struct block *block) {
    int status = DRIVER.allocate ? DRIVER.allocate(opened, block_bytes, &block->address) : CLBAKE_UNSUPPORTED;
    if ((block->is_in_heap = status == CLBAKE_UNSUPPORTED))
        status = opened->heap_allocate(opened, block_bytes, &block->address);
    if (status != CLBAKE_OK)
        fail("%zu bytes could not be had", block_bytes);
    if (!block->address || block->address % 128)
        fail("the address %#llx is 0 or no multiple of 128", (unsigned long long)block->address);
}

static void put(struct block *block, size_t offset, size_t bytes) {
    static uint32_t random;
    for (size_t i = 0; i < bytes; i++)
        block->bytes[offset + i] = (random = random * 1664525 + 1013904223) >> 24;
    if (spy_write(opened, block->address + offset, block->bytes + offset, bytes) != CLBAKE_OK)
        fail("`write` of %zu bytes at offset %zu failed", bytes, offset);
}

static void compare(const struct block *block, size_t offset, size_t bytes) {
    unsigned char padded[MOST_BYTES + 2 * MARGIN], *got = padded + MARGIN;
    for (size_t i = 0; i < bytes; i++)
        got[i] = ~block->bytes[offset + i];
    got[-1] = got[bytes] = 0xa5;
    if (spy_read(opened, got, block->address + offset, bytes) != CLBAKE_OK)
        fail("`read` of %zu bytes at offset %zu failed", bytes, offset);
    if (got[-1] != 0xa5 || got[bytes] != 0xa5)
        fail("`read` of %zu bytes wrote outside them", bytes);
    for (size_t i = 0; i < bytes; i++)
        if (got[i] != block->bytes[offset + i])
            fail("byte %zu of the block reads as %#04x, not %#04x", offset + i, got[i], block->bytes[offset + i]);
}

void check_copies(void) {
    static struct block blocks[2];
    /* Past 16 bits, where there is room. */
    block_bytes = memory_bytes >= 1 << 20 ? MOST_BYTES : 5000;
    step("allocating", "look at `allocate`, or at `set_heap` in `open`");
    allocate(&blocks[0]);
    allocate(&blocks[1]);
    if (blocks[0].address < blocks[1].address + block_bytes && blocks[1].address < blocks[0].address + block_bytes)
        fail("two blocks overlap");

    step("writing whole blocks and reading them back", "look at `write` and `read`");
    put(&blocks[0], 0, block_bytes);
    put(&blocks[1], 0, block_bytes);
    compare(&blocks[0], 0, block_bytes);
    compare(&blocks[1], 0, block_bytes);

    static const size_t parts[][2] = {{64, 4}, {1, 1}, {3, 2}, {6, 13}, {127, 130}};
    step("reading part of a block", "`read` must take any address and length");
    for (size_t i = 0; i < COUNT(parts); i++)
        compare(&blocks[0], parts[i][0], parts[i][1]);
    step("writing part of a block", "`write` must take any address and length, and keep the bytes around");
    for (size_t i = 0; i < COUNT(parts); i++) {
        put(&blocks[0], parts[i][0], parts[i][1]);
        compare(&blocks[0], 0, 300);
    }

    step("copying within the device", "look at `copy`, or leave it NULL");
    int status = DRIVER.copy ? DRIVER.copy(opened, blocks[1].address + 5, blocks[0].address + 2, 301) : CLBAKE_UNSUPPORTED;
    if (status == CLBAKE_OK)
        memcpy(blocks[1].bytes + 5, blocks[0].bytes + 2, 301);
    else if (status != CLBAKE_UNSUPPORTED)
        fail("`copy` failed");
    compare(&blocks[1], 0, 400);

    for (size_t i = 0; i < COUNT(blocks); i++) {
        if (blocks[i].is_in_heap)
            opened->heap_release(opened, blocks[i].address);
        else
            DRIVER.release(opened, blocks[i].address);
    }
}

/* The most that one block can take of the runtime's heap, if the driver uses that. */
static uint64_t heap_room(void) {
    uint64_t room = 0, address;
    for (uint64_t more = 1ull << 62; more; more /= 2) {
        if (opened->heap_allocate(opened, room + more, &address) == CLBAKE_OK) {
            opened->heap_release(opened, address);
            room += more;
        }
    }
    return room;
}

void check_heap(void) {
    step("leaks", "what `launch` and `load` take with `heap_allocate` must go back");
    launch_often();
    uint64_t before = heap_room(), room, start;
    launch_often();
    if ((room = heap_room()) < before)
        fail("the same launches again left %llu bytes less", (unsigned long long)(before - room));

    step("its whole range", "`set_heap` must name only memory that is there");
    enum { PLACES = 17 };
    if (room < 8 * PLACES || opened->heap_allocate(opened, room, &start) != CLBAKE_OK)
        return;
    /* Where high address bits are lost, places that are a power of two apart fall together. */
    uint64_t offsets[PLACES] = {0, room - 8}, got;
    for (int i = 2; i < PLACES; i++)
        offsets[i] = (1ull << (63 - __builtin_clzll(room - 16))) >> (i - 2) & ~7ull;
    for (int i = 0; i < PLACES; i++)
        if (spy_write(opened, start + offsets[i], &offsets[i], 8) != CLBAKE_OK)
            fail("`write` at %#llx failed", (unsigned long long)(start + offsets[i]));
    for (int i = 0; i < PLACES; i++)
        if (spy_read(opened, &got, start + offsets[i], 8) != CLBAKE_OK || got != offsets[i])
            fail("%#llx does not keep what was written", (unsigned long long)(start + offsets[i]));
    opened->heap_release(opened, start);
}
