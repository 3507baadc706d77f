/* Generic pointers, program-scope variables, C11 atomics, shared virtual memory and read-write images. */

#define OPTIONS "-cl-std=CL3.0"
#include "check.h"

#define POINTER(kernel, index, pointer) OK(clSetKernelArgSVMPointer(kernel, index, pointer))

static void *shared(size_t bytes) {
    void *memory = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, bytes, 0);
    CHECK(memory);
    return memset(memory, 0, bytes);
}

static void run(cl_kernel kernel, size_t items) {
    OK(launch(queue, kernel, items));
    OK(clFinish(queue));
}

static void counts(cl_program program, int times) {
    int out[4];
    cl_kernel kernel = MADE(clCreateKernel(program, "count", &error));
    ARG(kernel, 0, wrap(out, sizeof out));
    run(kernel, 1);
    CHECK(!memcmp(out, (int[]){5 + times, 30 + 2 * times, 9 + times, 100 + times}, sizeof out));
    OK(clReleaseKernel(kernel));
}

CASE(each_program_has_variables_of_its_own) {
    cl_program first = built_program(), second = built_program();
    counts(first, 0), counts(first, 1), counts(second, 0), counts(first, 2);
    OK(clBuildProgram(first, 0, NULL, OPTIONS, NULL, NULL));
    counts(first, 0), counts(second, 1);
    CHECK(INFO(size_t, clGetProgramBuildInfo, first, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) > 12000);
}

CASE(work_items_share_a_variable) {
    int *order = shared(5000 * sizeof *order);
    int64_t sum = 0;
    cl_kernel kernel = new_kernel("hit");
    POINTER(kernel, 0, order);
    run(kernel, 5000);
    for (int i = 0; i < 5000; i++)
        sum += order[i];
    EQUAL(5000 * 5001 / 2 + 5000 * 15, sum);
}

CASE(a_generic_pointer_knows_its_space) {
    int out[100][3], described[] = {8 + 4, 16 + 1, 24 + 2, 32 + 2, 160 + 1}, changed[] = {4392, 4319, 4912, 9312, 4312};
    cl_kernel kernel = new_kernel("spaces");
    ARG(kernel, 0, wrap(out, sizeof out));
    OK(clSetKernelArg(kernel, 1, 50 * sizeof(int), NULL));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(100), SIZES(50), NO_EVENTS));
    OK(clFinish(queue));
    for (int i = 0; i < 100; i++) {
        EQUAL(changed[i % 5], out[i][0]);
        EQUAL(described[i % 5], out[i][1]);
        EQUAL(12 + 3400 + 10000, out[i][2]);
    }
}

CASE(a_lock_orders_plain_accesses) {
    int *lock = shared(4), *total = shared(4);
    cl_kernel kernel = new_kernel("take_turns");
    POINTER(kernel, 0, lock), POINTER(kernel, 1, total);
    run(kernel, 20000);
    EQUAL(20000 * 19999 / 2, *total);
}

CASE(the_host_sees_atomics_during_a_launch) {
    atomic_int *asked = shared(4), *answered = shared(4);
    cl_kernel kernel = new_kernel("meet_host");
    POINTER(kernel, 0, asked), POINTER(kernel, 1, answered);
    OK(launch(queue, kernel, 4096));
    OK(clFlush(queue));
    EVENTUALLY(*asked > 0);
    *answered = 1;
    OK(clFinish(queue));
    EQUAL(4096, *asked);
}

CASE(pointers_in_memory_may_lead_into_an_argument) {
    struct Node { struct Node *next; int *total; int value; } *nodes = shared(100 * sizeof *nodes);
    int *totals = shared(100 * sizeof *totals);
    for (int i = 0; i < 100; i++)
        nodes[i] = (struct Node){i % 10 ? &nodes[i - 1] : NULL, &totals[i], i};
    cl_kernel kernel = new_kernel("walk");
    POINTER(kernel, 0, nodes), POINTER(kernel, 1, totals);
    run(kernel, 100);
    for (int i = 0; i < 100; i++) {
        int total = 0;
        for (struct Node *node = &nodes[i]; node; node = node->next)
            total = 2 * (total + node->value);
        EQUAL(total, totals[i]);
    }
}

CASE(an_argument_may_point_into_any_memory) {
    enum { N = 203 };
    unsigned char *from_malloc = random_bytes(4000), *from_svm = memcpy(shared(4000), from_malloc, 4000);
    int steps[N], out[N];
    for (int i = 0; i < N; i++)
        steps[i] = (int)below(1000) - 500;
    cl_kernel kernel = new_kernel("look_back");
    POINTER(kernel, 1, steps), POINTER(kernel, 2, out);
    for (int own = 0; own < 2; own++) {
        unsigned char *middle = (own ? from_svm : from_malloc) + 2000;
        POINTER(kernel, 0, middle);
        run(kernel, N);
        for (int i = 0; i < N; i++)
            EQUAL((i % 3 ? middle[steps[i] * 3 - i] : 0) + (steps[i] & 1 ? 1000 * middle[i - 100] : 0), out[i]);
    }
}

static void note_freed(cl_command_queue on, cl_uint count, void **pointers, void *freed) { *(void **)freed = *pointers; }

CASE(shared_memory_is_copied_filled_and_freed_in_order) {
    int *first = shared(400), *second = clSVMAlloc(context, 0, 400, 4096), seven = 7;
    void *freed = NULL;
    CHECK(second && (uintptr_t)second % 4096 == 0);
    CHECK(INFO(cl_bool, clGetMemObjectInfo, wrap(first, 400), CL_MEM_USES_SVM_POINTER));
    CHECK(!INFO(cl_bool, clGetMemObjectInfo, wrap(&seven, 4), CL_MEM_USES_SVM_POINTER));
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 400, first + 1, &error));
    cl_event gate = MADE(clCreateUserEvent(context, &error));
    OK(clEnqueueSVMMemFill(queue, first + 1, &seven, 4, 392, 1, &gate, NULL));
    OK(clEnqueueSVMMemcpy(queue, CL_FALSE, second, first, 400, NO_EVENTS));
    OK(clEnqueueSVMFree(queue, 1, (void **)&first, NULL, NULL, NO_EVENTS));
    OK(clEnqueueSVMFree(queue, 1, (void **)&second, note_freed, &freed, NO_EVENTS));
    CHECK(!freed);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, second, 400, NO_EVENTS));
    CHECK(freed == second && second[0] == 0 && second[1] == 7 && second[98] == 7 && second[99] == 0);
    EQUAL(CL_MEM_COPY_OVERLAP, clEnqueueSVMMemcpy(queue, CL_TRUE, second, second + 1, 8, NO_EVENTS));
    EQUAL(CL_INVALID_VALUE, clEnqueueSVMMemFill(queue, (char *)second + 1, &seven, 4, 4, NO_EVENTS));
    CHECK(!clSVMAlloc(context, 0, 0, 0) && !clSVMAlloc(context, 0, 8, 3) && !clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 8, 0));
    clSVMFree(context, second);
}

CASE(a_kernel_reads_what_it_wrote_to_an_image) {
    int pixels[3][37];
    for (int i = 0; i < 3 * 37; i++)
        pixels[i / 37][i % 37] = i;
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 37, 3};
    cl_image_format format = {CL_R, CL_SIGNED_INT32};
    cl_kernel kernel = new_kernel("brighten");
    ARG(kernel, 0, MADE(clCreateImage(context, CL_MEM_USE_HOST_PTR, &format, &shape, pixels, &error)));
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(37, 3), NULL, NO_EVENTS));
    OK(clFinish(queue));
    for (int i = 0; i < 3 * 37; i++)
        EQUAL(2 * (i + 37), pixels[i / 37][i % 37]);
}
