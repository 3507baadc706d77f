/* Buffers and their transfers, against the same done by plain loops. */

#include "check.h"

static void use_workers(int workers) {
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = workers}));
}

static void expect_contents(cl_mem buffer, const void *expected, size_t bytes) {
    void *mapped = MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, bytes, NO_EVENTS, &error));
    CHECK(!memcmp(mapped, expected, bytes));
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
}

CASE(creation_checks_flags_size_and_pointer) {
    char host[4];
    cl_ulong largest = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, 0, NULL, &error));
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, 0, largest + 1, NULL, &error));
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer(context, 0, 4, host, &error));
    REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, NULL, &error));
    REFUSED(CL_INVALID_VALUE, clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL, &error));
    REFUSED(CL_INVALID_VALUE, clCreateBuffer(context, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR, 4, host, &error));
    cl_mem_properties unknown[] = {1, 1, 0};
    REFUSED(CL_INVALID_PROPERTY, clCreateBufferWithProperties(context, unknown, 0, 4, NULL, &error));
}

CASE(buffers_are_aligned_and_used_in_place) {
    for (size_t bytes = 1; bytes < 40 << 20; bytes = bytes * 3 + 1) {
        cl_mem buffer = MADE(clCreateBuffer(context, 0, bytes, NULL, &error));
        char *data = MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, bytes, NO_EVENTS, &error));
        EQUAL(0, (uintptr_t)data % 128);
        data[bytes - 1] = 1;
        EQUAL(1, INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT));
        EQUAL(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer, data + 1, NO_EVENTS));
        OK(clEnqueueUnmapMemObject(queue, buffer, data, NO_EVENTS));
        EQUAL(CL_INVALID_VALUE, clEnqueueUnmapMemObject(queue, buffer, data, NO_EVENTS));
        OK(clReleaseMemObject(buffer));
    }
    char host[9];
    CHECK(clEnqueueMapBuffer(queue, wrap(host, 9), CL_TRUE, CL_MAP_READ, 3, 6, NO_EVENTS, &error) == host + 3);
}

/* The largest go past any cache, and so use streaming stores. */
CASE(linear_transfers_move_exactly_their_bytes) {
    use_workers(3);
    size_t sizes[] = {1000, 100003, 3000017, 160000001};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        size_t total = sizes[i], bytes = total - 300, from = below(300), to = below(300);
        unsigned char *source = random_bytes(total), *model = random_bytes(total);
        cl_mem first = MADE(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, total, source, &error));
        cl_mem second = MADE(clCreateBuffer(context, 0, total, NULL, &error));
        OK(clEnqueueWriteBuffer(queue, second, CL_TRUE, 0, total, model, NO_EVENTS));
        OK(clEnqueueCopyBuffer(queue, first, second, from, to, bytes, NO_EVENTS));
        memcpy(model + to, source + from, bytes);
        expect_contents(second, model, total);

        size_t length = (total - 16) / 8 * 8;
        OK(clEnqueueFillBuffer(queue, second, source, 8, 8, length, NO_EVENTS));
        for (size_t at = 8; at < 8 + length; at += 8)
            memcpy(model + at, source, 8);
        OK(clEnqueueReadBuffer(queue, second, CL_TRUE, 1, total - 1, source + 1, NO_EVENTS));
        CHECK(!memcmp(source + 1, model + 1, total - 1));
    }
}

CASE(a_fill_repeats_its_pattern_at_any_alignment) {
    use_workers(3);
    enum { TOTAL = 600000 };
    unsigned char *host = random_bytes(TOTAL + 128), *model = malloc(TOTAL);
    for (int round = 0; round < 300; round++) {
        unsigned char *data = host + below(128), pattern[128];
        size_t size = 1 << round % 8, offset = below(9) * size, bytes = below(round % 3 ? 9 : 4000) * size;
        for (size_t i = 0; i < size; i++)
            pattern[i] = round % 5 ? below(256) : 7;
        memcpy(model, data, TOTAL);
        for (size_t at = 0; at < bytes; at += size)
            memcpy(model + offset + at, pattern, size);
        cl_mem buffer = wrap(data, TOTAL);
        OK(clEnqueueFillBuffer(queue, buffer, pattern, size, offset, bytes, NO_EVENTS));
        expect_contents(buffer, model, TOTAL);
    }
}

typedef struct { size_t origin[3], row, slice; } Side;

static Side random_side(const size_t region[3]) {
    Side side = {{below(3), below(3), below(3)}, region[0] + below(2) * below(9)};
    side.slice = side.row * (region[1] + below(2) * below(3));
    return side;
}

static size_t place(Side side, size_t y, size_t z) {
    return side.origin[0] + (side.origin[1] + y) * side.row + (side.origin[2] + z) * side.slice;
}

CASE(rectangles_move_exactly_their_rows) {
    use_workers(3);
    enum { TOTAL = 2 << 20 };
    unsigned char *source = random_bytes(TOTAL), *target = random_bytes(TOTAL), *model = malloc(TOTAL);
    cl_mem in = wrap(source, TOTAL), out = wrap(target, TOTAL);
    memcpy(model, target, TOTAL);
    for (int round = 0; round < 300; round++) {
        size_t region[] = {1 + below(round % 2 ? 2000 : 9), 1 + below(round % 7 ? 90 : 1), 1 + below(6)};
        Side from = random_side(region), to = random_side(region);
        for (size_t z = 0; z < region[2]; z++)
            for (size_t y = 0; y < region[1]; y++)
                memcpy(model + place(to, y, z), source + place(from, y, z), region[0]);
        if (round % 3 == 0)
            OK(clEnqueueCopyBufferRect(queue, in, out, from.origin, to.origin, region, from.row, from.slice,
                                       to.row, to.slice, NO_EVENTS));
        else if (round % 3 == 1)
            OK(clEnqueueReadBufferRect(queue, in, CL_FALSE, from.origin, to.origin, region, from.row,
                                       from.slice, to.row, to.slice, target, NO_EVENTS));
        else
            OK(clEnqueueWriteBufferRect(queue, out, CL_FALSE, to.origin, from.origin, region, to.row, to.slice,
                                        from.row, from.slice, source, NO_EVENTS));
        expect_contents(out, model, TOTAL);
    }
}

CASE(a_copy_is_refused_exactly_when_its_bytes_overlap) {
    cl_mem buffer = MADE(clCreateBuffer(context, 0, 4096, NULL, &error));
    for (int round = 0; round < 3000; round++) {
        size_t region[] = {1 + below(4), 1 + below(3), 1 + below(3)};
        Side from = random_side(region), to = from;
        char read[4096] = {0}, overlaps = 0;
        to.origin[0] = below(12), to.origin[1] = below(4);
        for (size_t row = 0; row < region[1] * region[2]; row++)
            memset(read + place(from, row % region[1], row / region[1]), 1, region[0]);
        for (size_t row = 0; row < region[1] * region[2]; row++)
            overlaps |= !!memchr(read + place(to, row % region[1], row / region[1]), 1, region[0]);
        EQUAL(overlaps ? CL_MEM_COPY_OVERLAP : CL_SUCCESS,
              clEnqueueCopyBufferRect(queue, buffer, buffer, from.origin, to.origin, region, from.row,
                                      from.slice, to.row, to.slice, NO_EVENTS));
    }
}

CASE(ranges_outside_a_buffer_are_refused) {
    char host[64];
    cl_mem buffer = MADE(clCreateBuffer(context, 0, 64, NULL, &error));
    EQUAL(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 1, 64, host, NO_EVENTS));
    EQUAL(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 2, host, NO_EVENTS));
    EQUAL(CL_INVALID_VALUE, clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, NULL, NO_EVENTS));
    EQUAL(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, host, 3, 0, 6, NO_EVENTS));
    EQUAL(CL_INVALID_VALUE, clEnqueueFillBuffer(queue, buffer, host, 4, 2, 8, NO_EVENTS));
    size_t zero[3] = {0}, wraps[] = {0, SIZE_MAX / 4 + 1, 0};
    EQUAL(CL_INVALID_VALUE, clEnqueueReadBufferRect(queue, buffer, CL_TRUE, wraps, zero, SIZES(4, 1, 1), 0, 0, 0,
                                                    0, host, NO_EVENTS));
    EQUAL(CL_INVALID_VALUE, clEnqueueReadBufferRect(queue, buffer, CL_TRUE, zero, zero, SIZES(4, 2, 1), 3, 0, 0,
                                                    0, host, NO_EVENTS));
}

static cl_mem part(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size) {
    return clCreateSubBuffer(parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &error);
}

CASE(a_sub_buffer_shares_bytes_and_narrows_access) {
    unsigned char *host = random_bytes(1024);
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_USE_HOST_PTR;
    cl_mem parent = MADE(clCreateBuffer(context, flags, 1024, host, &error)), child = MADE(part(parent, 0, 128, 256));
    EQUAL(flags, INFO(cl_mem_flags, clGetMemObjectInfo, child, CL_MEM_FLAGS));
    CHECK(INFO(void *, clGetMemObjectInfo, child, CL_MEM_HOST_PTR) == host + 128);
    REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, part(parent, 0, 64, 4));
    REFUSED(CL_INVALID_VALUE, part(parent, 0, 1024, 4));
    REFUSED(CL_INVALID_VALUE, part(parent, CL_MEM_READ_WRITE, 0, 4));
    REFUSED(CL_INVALID_MEM_OBJECT, part(child, 0, 0, 4));
    EQUAL(CL_MEM_COPY_OVERLAP, clEnqueueCopyBuffer(queue, parent, child, 130, 0, 4, NO_EVENTS));
    EQUAL(CL_INVALID_OPERATION, clEnqueueWriteBuffer(queue, child, CL_TRUE, 0, 4, host, NO_EVENTS));
    cl_mem hidden = MADE(part(parent, CL_MEM_HOST_NO_ACCESS, 0, 4));
    REFUSED(CL_INVALID_OPERATION, clEnqueueMapBuffer(queue, hidden, CL_TRUE, CL_MAP_READ, 0, 4, NO_EVENTS, &error));
    OK(clEnqueueMigrateMemObjects(queue, 1, &child, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
    OK(clReleaseMemObject(parent));
    expect_contents(child, host + 128, 256);
}

CASE(a_transfer_of_no_bytes_does_nothing) {
    int data = 7, other = 8;
    cl_event event;
    cl_mem buffer = wrap(&data, sizeof data);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 0, &other, 0, NULL, &event));
    EQUAL(CL_COMPLETE, status_of(event));
    OK(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 0, NO_EVENTS));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4, 0, &other, NO_EVENTS));
    EQUAL(CL_INVALID_VALUE, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 5, 0, &other, NO_EVENTS));
    CHECK(data == 7 && other == 8);
}
