/* What a driver gives clbake's runtime, and what it gets. docs/porting.md is the guide.
 *
 * The runtime may call from any thread, but never twice at once for one device, and starts a launch
 * only when the last one is over. Between two calls of wait it may allocate, release, read and write
 * memory that the launch does not use. */

#ifndef CLBAKE_DRIVER_H
#define CLBAKE_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CLBAKE_DRIVER_VERSION 1

/* What a driver's functions return. */
enum {
    CLBAKE_OK = 0,
    /* From wait: the launch goes on. */
    CLBAKE_RUNNING = 1,
    /* From allocate, load and launch: the runtime makes room, and calls again. */
    CLBAKE_NO_MEMORY = 2,
    /* From an optional function: as if it were NULL. From launch: the kernel did not start. */
    CLBAKE_UNSUPPORTED = 3,
    /* The call failed or the kernel trapped. The device is idle, and its memory and code stand. */
    CLBAKE_FAILED = 4,
    /* Memory and code are gone. The runtime calls close, and open when it next needs the device. */
    CLBAKE_LOST = 5
};

/* A file of the device file's [driver.blobs]. */
typedef struct clbake_blob {
    /* NULL for one that stays outside the executable, as OUT/firmware/SHA256.bin. */
    const void *data;
    uint64_t bytes;
    unsigned char sha256[32];
} clbake_blob;

/* One device. The runtime owns it, and it lasts as long as the process. */
typedef struct clbake_device clbake_device;
struct clbake_device {
    /* The driver's own. */
    void *state;
    /* For probe to set. They count where the device file's limits are 0. */
    uint64_t memory_bytes;
    uint32_t compute_units;

    const char *name;
    /* CLBAKE_DEVICE_KEY from the environment, or else the key of [driver.settings], or else NULL. */
    const char *(*setting)(const clbake_device *device, const char *key);
    /* Returns CLBAKE_OK, or CLBAKE_FAILED if there is no such blob. */
    int (*blob)(const clbake_device *device, const char *name, clbake_blob *blob);
    /* Tells the user why a call fails. */
    void (*report)(const clbake_device *device, const char *text);
    /* For open: has the runtime keep buffers in this range, in place of allocate and release. */
    void (*set_heap)(const clbake_device *device, uint64_t start, uint64_t bytes);
    /* Blocks of that range for the driver's own use, such as code. Closing frees them all. */
    int (*heap_allocate)(const clbake_device *device, uint64_t bytes, uint64_t *address);
    void (*heap_release)(const clbake_device *device, uint64_t address);
};

/* One launch. It and all that it points at stand until wait has said that the launch is over. */
typedef struct clbake_launch {
    /* What load gave for the kernel's program. */
    uint64_t code;
    /* The kernel's name, which is also its symbol. */
    const char *name;
    /* For an image that clbake linked, the kernel's offset in it. */
    uint64_t entry;
    /* The arguments as the kernel reads them, with device addresses, and then its geometry. */
    const void *block;
    size_t block_bytes;
    size_t geometry_offset;
    uint64_t local_size[3];
    uint64_t num_groups[3];
    /* Memory for each work-group that runs at once, aligned to 128 bytes. */
    uint64_t scratch_bytes;
    /* Of the kernel's deepest calls, where LLVM's own back end made the code; or else 0. */
    uint64_t stack_bytes;
    /* Whether the application will look at the kernel's time. */
    int is_timed;
} clbake_launch;

/* A driver is a constant of this type named clbake_driver_NAME. */
typedef struct clbake_driver {
    /* CLBAKE_DRIVER_VERSION. It stays first in every version. */
    uint32_t version;

    /* Returns CLBAKE_OK if the device is there. If not, it is not listed. Must not disturb it. */
    int (*probe)(clbake_device *device);
    /* For the first context, and after a loss. Leaves nothing to close if it fails. */
    int (*open)(clbake_device *device);
    /* After the last context, or a loss. Frees all memory and code, and ends any launch. */
    void (*close)(clbake_device *device);

    /* Addresses are multiples of 128, and not 0. Both may be NULL if open calls set_heap. */
    int (*allocate)(clbake_device *device, uint64_t bytes, uint64_t *address);
    void (*release)(clbake_device *device, uint64_t address);
    /* They return when the bytes have arrived. Neither side need be aligned. */
    int (*write)(clbake_device *device, uint64_t to, const void *from, size_t bytes);
    int (*read)(clbake_device *device, void *to, uint64_t from, size_t bytes);

    /* Takes a program's code, as the back end wrote it. The image lasts, and is aligned to 16 bytes. */
    int (*load)(clbake_device *device, const void *image, size_t bytes, uint64_t *code);
    void (*unload)(clbake_device *device, uint64_t code);

    /* Starts a kernel. It may also run it to its end. */
    int (*launch)(clbake_device *device, const clbake_launch *launch);
    /* Returns CLBAKE_RUNNING if the launch is not over after about timeout_ns. With CLBAKE_OK it
     * may set *busy_ns to the kernel's time by the device's own clock. */
    int (*wait)(clbake_device *device, uint64_t timeout_ns, uint64_t *busy_ns);

    /* The rest may be NULL. */

    /* Ends a launch that is over its time limit. Without it, the device counts as lost. */
    int (*stop)(clbake_device *device);
    /* Within the device. The ranges do not overlap. */
    int (*copy)(clbake_device *device, uint64_t to, uint64_t from, uint64_t bytes);
    /* Lets the device use a buffer's host memory in place, until release. */
    int (*import)(clbake_device *device, void *host, size_t bytes, uint64_t *address);
    /* Stands for write and read on imported memory: cleans or invalidates caches. */
    int (*sync)(clbake_device *device, uint64_t address, uint64_t bytes, int to_device);
} clbake_driver;

/* On Linux, a driver can reach a design in an FPGA as the overlay's does: through UIO or a serial
 * port, loaded and locked as its device file's [board] says. Each failure is reported. */
typedef struct clbake_fpga clbake_fpga;

/* For probe: CLBAKE_OK if the board is there. */
int clbake_fpga_probe(clbake_device *device);
/* Loads the bitstream, unless check returns CLBAKE_OK for the design that is there; and then it must.
 * check may be NULL. Returns NULL on failure. */
clbake_fpga *clbake_fpga_open(clbake_device *device, int (*check)(clbake_fpga *fpga));
void clbake_fpga_close(clbake_fpga *fpga);
/* The offset is in bytes, and a multiple of 4. A link that fails gives CLBAKE_LOST. */
int clbake_fpga_read(clbake_fpga *fpga, uint32_t offset, uint32_t *words, size_t count);
int clbake_fpga_write(clbake_fpga *fpga, uint32_t offset, const uint32_t *words, size_t count);
/* Returns at an interrupt, at the time-out, or sooner. */
int clbake_fpga_wait(clbake_fpga *fpga, uint64_t timeout_ns);

#ifdef __cplusplus
}
#endif

#endif
