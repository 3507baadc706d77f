/* The grades that run kernels. They are small, so that a simulator gets through them. */

#define _GNU_SOURCE
#include <math.h>
#include <unistd.h>

#include "self-test.h"
#include "sources.h"

#define SIZES(...) ((size_t[3]){__VA_ARGS__})
#define ARG(kernel, index, value) CALL(clSetKernelArg(kernel, index, sizeof(value), &(value)))

enum { WORDS = 2048, UNTOUCHED = 0x5a5a5a5a };

/* Every kernel's first argument. It is sent before each launch, and read back after it. */
static union { uint32_t words[WORDS]; int64_t longs[WORDS / 2]; float floats[WORDS]; } data;

static cl_kernel new_kernel(const char *source, const char *name) {
    static char log[4096];
    MADE(cl_program, program, clCreateProgramWithSource(context, 1, &source, NULL, &error));
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL) != CL_SUCCESS) {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        step("compiling", "look at the device file and its back end");
        fail("\n%.*s", (int)(strlen(log) ? strlen(log) - 1 : 0), log);
    }
    MADE(cl_kernel, kernel, clCreateKernel(program, name, &error));
    CALL(clReleaseProgram(program));
    memset(&data, UNTOUCHED & 0xff, sizeof data);
    return kernel;
}

/* At most `wanted`, and a power of two. */
static size_t group_size(cl_kernel kernel, size_t wanted) {
    size_t most;
    CALL(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
    while (wanted > most)
        wanted /= 2;
    return wanted;
}

/* Uses the first `words` of the data, and releases the kernel. */
static void run(cl_kernel kernel, size_t words, int dimensions, size_t *offset, size_t *global, size_t *local) {
    cl_event event;
    MADE(cl_mem, buffer, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * words, &data, &error));
    ARG(kernel, 0, buffer);
    CALL(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, 0, NULL, &event));
    if (clWaitForEvents(1, &event) != CL_SUCCESS)
        fail("the launch failed");
    CALL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * words, &data, 0, NULL, NULL));
    CALL(clReleaseEvent(event));
    CALL(clReleaseMemObject(buffer));
    CALL(clReleaseKernel(kernel));
}

static void expect(size_t word, uint32_t expected, const char *what) {
    if (data.words[word] == UNTOUCHED && expected != UNTOUCHED)
        fail("%s was never written", what);
    if (data.words[word] != expected)
        fail("%s is %u, not %u", what, data.words[word], expected);
}

void check_launch(void) {
    step("one work-item", "look at `load`, `launch` and `wait`: the kernel must get its block, and run to its end");
    run(new_kernel(launch_cl, "answer"), 2, 1, NULL, SIZES(1), SIZES(1));
    expect(0, 42, "the result");
    expect(1, UNTOUCHED, "the word after the result");
    step("a second kernel of the program", "`launch` must find the kernel by its name, and see what `write` wrote");
    cl_kernel kernel = new_kernel(launch_cl, "add_one");
    data.words[0] = 1000;
    run(kernel, 1, 1, NULL, SIZES(1), SIZES(1));
    expect(0, 1001, "the sum");
}

void check_ids(void) {
    static const char *const names[] = {"get_local_id",   "get_group_id",    "get_global_id",    "get_local_size",
                                        "get_num_groups", "get_global_size", "get_global_offset"};
    static const char *const steps[] = {"one dimension", "two dimensions", "three dimensions"};
    enum { EACH = 3 * COUNT(names) + 1 };
    for (int dimensions = 1; dimensions <= 3; dimensions++) {
        step(steps[dimensions - 1], "`launch` must run every group, and `builtins` answer for hardware work-items");
        cl_kernel kernel = new_kernel(ids_cl, "ids");
        size_t local[3] = {3, 2, 1}, groups[3] = {2, 3, 2}, offset[3] = {5, 6, 7}, global[3], items = 1;
        if (dimensions == 3)
            local[0] = 1, local[2] = 3;
        if (group_size(kernel, 8) < 8)
            local[0] = local[1] = local[2] = 1;
        for (int d = 0; d < 3; d++) {
            if (d >= dimensions)
                local[d] = groups[d] = 1, offset[d] = 0;
            items *= global[d] = local[d] * groups[d];
        }
        run(kernel, items * EACH, dimensions, offset, global, local);
        for (size_t item = 0; item < items; item++) {
            size_t at[3] = {item % global[0], item / global[0] % global[1], item / global[0] / global[1]};
            char what[100];
            snprintf(what, sizeof what, "the result of work-item (%zu, %zu, %zu)", at[0], at[1], at[2]);
            expect(item * EACH + EACH - 1, dimensions, what);
            for (int d = 0; d < 3; d++) {
                size_t right[] = {at[d] % local[d], at[d] / local[d], at[d] + offset[d], local[d],
                                  groups[d],        global[d],        offset[d]};
                for (size_t name = 0; name < COUNT(names); name++) {
                    snprintf(what, sizeof what, "%s(%d) of work-item (%zu, %zu, %zu)", names[name], d, at[0], at[1], at[2]);
                    expect(item * EACH + 3 * name + d, right[name], what);
                }
            }
        }
    }
}

void check_arguments(void) {
    step("values", "`launch` must hand over the whole block, and `data-layout` be the back end's");
    struct { cl_char tag; cl_int4 vector; cl_short last; } record = {3, {{4, 5, 6, 7}}, 8};
    cl_char small = -2;
    cl_ulong wide = 0x0000000b0000000a;
    cl_short middle = 300;
    cl_float4 vector = {{1, 2, 3, 4}};
    cl_kernel kernel = new_kernel(arguments_cl, "values");
    ARG(kernel, 1, small), ARG(kernel, 2, wide), ARG(kernel, 3, middle), ARG(kernel, 4, vector), ARG(kernel, 5, record);
    run(kernel, 8, 1, NULL, SIZES(1), NULL);
    static const struct { uint32_t value; const char *what; } values[] = {
        {-2, "a char"}, {10, "the low half of a ulong"}, {11, "the high half of a ulong"}, {300, "a short"},
        {0x40800000, "the last lane of a float4"}, {3, "a struct's first field"}, {7, "a struct's vector"},
        {8, "a struct's last field"}};
    for (size_t i = 0; i < COUNT(values); i++)
        expect(i, values[i].value, values[i].what);

    step("pointers", "look at `address-spaces`, and at how `load` places a program's constants");
    uint32_t table[64];
    for (size_t i = 0; i < COUNT(table); i++)
        table[i] = 100 + i;
    MADE(cl_mem, whole, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof table, table, &error));
    cl_buffer_region region = {128, 64};
    MADE(cl_mem, part, clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &error));
    cl_mem none = NULL;
    cl_uint index = 3;
    kernel = new_kernel(arguments_cl, "pointers");
    ARG(kernel, 1, whole), ARG(kernel, 2, part), ARG(kernel, 3, none), ARG(kernel, 4, index);
    run(kernel, 5, 1, NULL, SIZES(1), NULL);
    expect(0, 103, "an element of a constant argument");
    expect(1, 135, "an element of a sub-buffer");
    expect(2, 1, "the test for a null argument");
    expect(3, 7, "an element of a constant array");
    expect(4, 309, "an element of a private array");
    CALL(clReleaseMemObject(part));
    CALL(clReleaseMemObject(whole));
}

void check_barriers(void) {
    static const char *const steps[] = {"a local variable", "local arguments"};
    for (int with_arguments = 0; with_arguments < 2; with_arguments++) {
        step(steps[with_arguments], "each group needs its own `scratch_bytes`, and a barrier must hold all its work-items");
        cl_kernel kernel = new_kernel(barriers_cl, with_arguments ? "rotate_items" : "reverse_items");
        size_t size = group_size(kernel, 64), items = 3 * size;
        for (int i = 1; i <= 2 * with_arguments; i++)
            CALL(clSetKernelArg(kernel, i, 4 * size, NULL));
        run(kernel, items, 1, NULL, &items, &size);
        for (size_t item = 0; item < items; item++) {
            size_t source = with_arguments ? (item + 6) % size : size - 1 - item % size;
            expect(item, item / size * size + source, "a value that crossed a barrier");
        }
    }
}

void check_atomics(void) {
    static const char *const names[] = {"atomic_inc", "atomic_add", "atomic_max", "atomic_min",
                                        "atomic_or",  "atomic_xor", "atomic_cmpxchg", "atomic_xchg"};
    char extensions[4096];
    CALL(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    for (int is_local = 0; is_local < 2; is_local++) {
        if (!strstr(extensions, is_local ? "cl_khr_local_int32_base_atomics" : "cl_khr_global_int32_base_atomics"))
            continue;
        step(is_local ? "on local memory" : "on global memory", "the back end must keep atomics whole between work-items");
        cl_kernel kernel = new_kernel(atomics_cl, is_local ? "on_local" : "on_global");
        size_t size = group_size(kernel, 32), items = is_local ? size : 4 * size;
        uint32_t sum = items * (items + 1) / 2, parity = 0;
        for (size_t id = 1; id <= items; id++)
            parity ^= id;
        memcpy(data.words, (uint32_t[]){0, 0, 0, 1000, 0, 0, 0, 0, 0}, 9 * 4);
        run(kernel, 9, 1, NULL, &items, &size);
        data.words[7] += data.words[8];
        const uint32_t right[] = {items, sum, items, 1, 2 * items - 1, parity, 2 * items, sum};
        for (size_t i = 0; i < COUNT(names); i++)
            expect(i, right[i], names[i]);
    }
}

static double reciprocal_root(double x) { return 1 / sqrt(x); }
static double third(double x) { return x / 3; }
static double square_plus_one(double x) { return x * x + 1; }
static double power(double x) { return pow(x, 1.25); }

void check_maths(void) {
    step("integers", "look at the back end's 64-bit arithmetic");
    cl_kernel kernel = new_kernel(maths_cl, "integers");
    const int64_t a = data.longs[0] = -123456789012345, b = data.longs[1] = 54321;
    run(kernel, 16, 1, NULL, SIZES(1), NULL);
    const struct { const char *name; int64_t right; } integers[] = {
        {"a 64-bit product", a * b},         {"a 64-bit quotient", a / b}, {"a 64-bit shift", a >> (b & 31)},
        {"a remainder", (int32_t)a % 54321}, {"mul_hi", (int32_t)a * b >> 32}, {"clz", 16}};
    for (size_t i = 0; i < COUNT(integers); i++)
        if (data.longs[2 + i] != integers[i].right)
            fail("%s is %lld, not %lld", integers[i].name, (long long)data.longs[2 + i], (long long)integers[i].right);

    step("floats", "look at `[isa]`, at `builtins`, and at the back end's floating point");
    /* The bounds are those of OpenCL's embedded profile. */
    static const struct { const char *name; double (*right)(double), ulps; } functions[] = {
        {"fma", square_plus_one, 0.5}, {"a quotient", third, 3}, {"floor", floor, 0}, {"sqrt", sqrt, 4},
        {"rsqrt", reciprocal_root, 4}, {"exp", exp, 4},          {"log", log, 4},     {"sin", sin, 4},
        {"pow", power, 16}};
    static const float inputs[] = {0.03125f, 0.7f, 1.5f, 3.1415927f, 10.25f, 77.7f};
    enum { EACH = COUNT(functions) + 1 };
    kernel = new_kernel(maths_cl, "floats");
    for (size_t i = 0; i < COUNT(inputs); i++)
        data.floats[i * EACH] = inputs[i];
    run(kernel, COUNT(inputs) * EACH, 1, NULL, SIZES(COUNT(inputs)), NULL);
    for (size_t f = 0; f < COUNT(functions); f++) {
        for (size_t i = 0; i < COUNT(inputs); i++) {
            double got = data.floats[i * EACH + 1 + f], right = functions[f].right(inputs[i]);
            if (got != right && !(fabs(got - right) <= ldexp(functions[f].ulps, ilogb(right ? right : 1) - 23)))
                fail("%s of %.9g is %.9g, not %.9g", functions[f].name, inputs[i], got, right);
        }
    }
}

void check_printing(void) {
    step("printing", "it needs a global atomic addition, and room for `printf-buffer-bytes`");
    cl_kernel kernel = new_kernel(printing_cl, "greet");
    FILE *caught = tmpfile();
    int kept = dup(STDOUT_FILENO);
    if (!caught || kept < 0 || dup2(fileno(caught), STDOUT_FILENO) < 0)
        fail("there is no temporary file for the output");
    data.words[0] = 7;
    run(kernel, 1, 1, NULL, SIZES(1), NULL);
    dup2(kept, STDOUT_FILENO);
    char text[100] = "";
    rewind(caught);
    if (!fgets(text, sizeof text, caught) || strcmp(text, "hello 7 1.5 7,8\n"))
        fail("it printed `%.*s`, not `hello 7 1.5 7,8`", (int)strcspn(text, "\n"), text);
}

void check_sizes(void) {
    enum { GROUPS = 300 };
    step("many groups", "`launch` must not cut a count of groups short");
    for (cl_uint dimension = 0; dimension < 3; dimension++) {
        size_t global[3] = {1, 1, 1};
        global[dimension] = GROUPS;
        cl_kernel kernel = new_kernel(launch_cl, "count_groups");
        ARG(kernel, 1, dimension);
        run(kernel, GROUPS, 3, NULL, global, SIZES(1, 1, 1));
        for (size_t group = 0; group < GROUPS; group++)
            expect(group, GROUPS, "a group's result");
    }

    step("all local memory", "each group needs all of `scratch_bytes`; or lower `local-memory-bytes`");
    cl_ulong bytes;
    CALL(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof bytes, &bytes, NULL));
    cl_uint words = bytes / 4;
    cl_kernel kernel = new_kernel(barriers_cl, "fill_local");
    CALL(clSetKernelArg(kernel, 1, 4 * words, NULL));
    ARG(kernel, 2, words);
    run(kernel, 4, 1, NULL, SIZES(4), SIZES(1));
    for (size_t group = 0; group < 4; group++)
        expect(group, 0, "the count of local words that changed");
}

void launch_often(void) {
    for (int round = 0; round < 4; round++)
        run(new_kernel(launch_cl, "answer"), 1, 1, NULL, SIZES(1), SIZES(1));
}
