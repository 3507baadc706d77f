/* Runs the launches of the file that LAUNCHES names, and writes out every buffer after each.
 * tests/bare_metal.rs writes that file and says what is in it. */

#include <kernels_programs.h>

#include "example.h"

enum { VALUE, LOCAL, BUFFER, SAME };

__asm__(".pushsection .rodata; .balign 4; launches: .incbin \"" LAUNCHES "\"; .popsection");
extern const uint32_t launches[];
static const uint32_t *next = launches;

static void *take_bytes(size_t *bytes) {
    *bytes = *next++;
    void *start = (void *)next;
    next += (*bytes + 3) / 4;
    return start;
}

static const size_t *take_sizes(size_t sizes[3], cl_uint *count) {
    *count = *next++;
    for (cl_uint dimension = 0; dimension < *count; dimension++) sizes[dimension] = *next++;
    return *count ? sizes : NULL;
}

static void run_launch(void) {
    static cl_mem buffers[256];
    static size_t sizes[256];
    size_t bytes;
    cl_int error;
    cl_kernel kernel = load_kernel(KERNELS_CASES, sizeof KERNELS_CASES, take_bytes(&bytes));
    cl_uint count = *next++, dimensions;
    for (cl_uint index = 0; index < count; index++) {
        uint32_t kind = *next++;
        const uint32_t *value = take_bytes(&bytes);
        buffers[index] = NULL;
        if (kind == BUFFER) {
            buffers[index] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, (void *)value, &error);
            check(error);
            sizes[index] = bytes;
        }
        if (kind == VALUE) check(clSetKernelArg(kernel, index, bytes, value));
        else if (kind == LOCAL) check(clSetKernelArg(kernel, index, *value, NULL));
        else check(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[kind == SAME ? *value : index]));
    }
    size_t room[3][3];
    const size_t *offset = take_sizes(room[0], &dimensions), *local = take_sizes(room[1], &dimensions);
    const size_t *global = take_sizes(room[2], &dimensions);
    check(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, NULL, NULL));
    for (cl_uint index = 0; index < count; index++) {
        cl_mem buffer = buffers[index];
        if (!buffer) continue;
        char *data = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, sizes[index], 0, NULL, NULL, &error);
        check(error);
        board_write(data, sizes[index]);
        check(clReleaseMemObject(buffer));
    }
    check(clReleaseKernel(kernel));
}

int main(void) {
#if !__STDC_HOSTED__
    /* The heap has more room. */
    board.scratch = NULL;
    board.scratch_bytes = 0;
#endif
    check(board_start());
    open_device();
    for (uint32_t count = *next++; count > 0; count--) run_launch();
    return 0;
}
