/* The platform, devices, contexts and queues; handles and their lifetimes; absent features. */

#include "check.h"

CASE(a_query_gives_its_size_and_never_overruns) {
    char text[32] = "untouched";
    size_t size;
    OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, 0, NULL, &size));
    EQUAL(sizeof "clbake", size);
    EQUAL(CL_INVALID_VALUE, clGetPlatformInfo(platform, CL_PLATFORM_NAME, size - 1, text, NULL));
    CHECK(!strcmp(text, "untouched"));
    EQUAL(CL_INVALID_VALUE, clGetPlatformInfo(platform, 0, sizeof text, text, NULL));
    CHECK(!strncmp(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), "OpenCL 3.0 ", 11));
}

CASE(the_device_answers_every_query) {
    for (cl_uint name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED; name++) {
        int is_unassigned = name == 0x105F || (name >= 0x106A && name <= 0x106E);
        EQUAL(is_unassigned ? CL_INVALID_VALUE : CL_SUCCESS, clGetDeviceInfo(device, name, 0, NULL, NULL));
    }
    CHECK(INFO(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM) == platform);
    CHECK(INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) < 1ull << 32);
    CHECK(INFO(size_t, clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE) >= 256);
}

CASE(devices_are_chosen_by_type) {
    cl_uint count = 9;
    EQUAL(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, NULL, &count));
    EQUAL(0, count);
    OK(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU, 0, NULL, &count));
    EQUAL(1, count);
    EQUAL(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(platform, 1 << 9, 0, NULL, &count));
    EQUAL(CL_INVALID_VALUE, clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &device, NULL));
    REFUSED(CL_DEVICE_NOT_FOUND, clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, &error));
}

CASE(properties_are_checked_and_kept) {
    cl_context_properties good[] = {CL_CONTEXT_PLATFORM, (intptr_t)platform, 0}, kept[3];
    cl_context_properties twice[] = {good[0], good[1], good[0], good[1], 0}, wild[] = {good[0], 8, 0};
    cl_context made = MADE(clCreateContext(good, 2, (cl_device_id[]){device, device}, NULL, NULL, &error));
    EQUAL(1, INFO(cl_uint, clGetContextInfo, made, CL_CONTEXT_NUM_DEVICES));
    OK(clGetContextInfo(made, CL_CONTEXT_PROPERTIES, sizeof kept, kept, NULL));
    CHECK(!memcmp(good, kept, sizeof good));
    REFUSED(CL_INVALID_PROPERTY, clCreateContext(twice, 1, &device, NULL, NULL, &error));
    REFUSED(CL_INVALID_PLATFORM, clCreateContext(wild, 1, &device, NULL, NULL, &error));
    REFUSED(CL_INVALID_VALUE, clCreateContext(NULL, 1, &device, NULL, &error, &error));

    cl_queue_properties bits[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue profiled = MADE(clCreateCommandQueueWithProperties(context, device, bits, &error));
    EQUAL(bits[1], INFO(cl_bitfield, clGetCommandQueueInfo, profiled, CL_QUEUE_PROPERTIES));
    bits[1] = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    REFUSED(CL_INVALID_QUEUE_PROPERTIES, clCreateCommandQueueWithProperties(context, device, bits, &error));
    REFUSED(CL_INVALID_VALUE, clCreateCommandQueue(context, device, 1 << 20, &error));
}

CASE(any_value_as_a_handle_gets_an_error) {
    cl_mem buffer = MADE(clCreateBuffer(context, 0, 64, NULL, &error));
    cl_kernel kernel = new_kernel("add");
    void *wild[] = {NULL, (void *)8, (void *)-128, &error, (char *)buffer + 8, (char *)queue + 1, platform};
    for (size_t i = 0; i < COUNT(wild); i++) {
        EQUAL(CL_INVALID_DEVICE, clRetainDevice(wild[i]));
        EQUAL(CL_INVALID_CONTEXT, clReleaseContext(wild[i]));
        EQUAL(CL_INVALID_COMMAND_QUEUE, clFinish(wild[i]));
        EQUAL(CL_INVALID_MEM_OBJECT, clEnqueueReadBuffer(queue, wild[i], CL_TRUE, 0, 4, &error, NO_EVENTS));
        EQUAL(CL_INVALID_SAMPLER, clRetainSampler(wild[i]));
        EQUAL(CL_INVALID_PROGRAM, clBuildProgram(wild[i], 0, NULL, NULL, NULL, NULL));
        EQUAL(CL_INVALID_KERNEL, launch(queue, wild[i], 1));
        EQUAL(CL_INVALID_EVENT, clWaitForEvents(1, (cl_event *)&wild[i]));
        EQUAL(CL_INVALID_EVENT_WAIT_LIST, clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&wild[i], NULL));
        EQUAL(wild[i] ? CL_INVALID_MEM_OBJECT : CL_SUCCESS, clSetKernelArg(kernel, 0, sizeof *wild, &wild[i]));
    }
}

CASE(a_handle_dies_with_its_last_release) {
    cl_mem buffer = MADE(clCreateBuffer(context, 0, 64, NULL, &error));
    OK(clRetainMemObject(buffer));
    EQUAL(2, INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseMemObject(buffer));
    EQUAL(CL_INVALID_MEM_OBJECT, clReleaseMemObject(buffer));
    EQUAL(CL_INVALID_MEM_OBJECT, clRetainMemObject(buffer));
    /* A release too many must not take the queue's reference. */
    OK(clReleaseContext(context));
    EQUAL(CL_INVALID_CONTEXT, clReleaseContext(context));
    OK(clEnqueueBarrier(queue));
}

CASE(objects_of_two_contexts_do_not_mix) {
    cl_context other = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &error));
    cl_mem buffer = MADE(clCreateBuffer(other, 0, 64, NULL, &error));
    cl_event events[] = {MADE(clCreateUserEvent(other, &error)), MADE(clCreateUserEvent(context, &error))};
    EQUAL(CL_INVALID_CONTEXT, clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &error, NO_EVENTS));
    EQUAL(CL_INVALID_CONTEXT, clEnqueueMarkerWithWaitList(queue, 1, events, NULL));
    EQUAL(CL_INVALID_CONTEXT, clWaitForEvents(2, events));
}

static char deaths[8];
static void note_buffer(cl_mem buffer, void *name) { strcat(deaths, name); }
static void note_context(cl_context dying, void *name) { strcat(deaths, name); }

CASE(destructors_run_newest_first_after_the_last_use) {
    OK(clbake_configure(&(clbake_config){.size = sizeof(clbake_config), .workers = 0}));
    cl_mem buffer = MADE(clCreateBuffer(context, 0, 64, NULL, &error));
    cl_kernel kernel = new_kernel("add");
    OK(clSetMemObjectDestructorCallback(buffer, note_buffer, "a"));
    OK(clSetMemObjectDestructorCallback(buffer, note_buffer, "b"));
    OK(clSetContextDestructorCallback(context, note_context, "c"));
    ARG(kernel, 0, buffer);
    ARG(kernel, 1, 1);
    OK(launch(queue, kernel, 16));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseContext(context));
    CHECK(!strcmp(deaths, ""));
    OK(clFinish(queue));
    CHECK(!strcmp(deaths, "ba"));

    /* The next buffer takes the dead one's place, but is not the argument. */
    buffer = MADE(clCreateBuffer(context, 0, 4, NULL, &error));
    EQUAL(CL_INVALID_KERNEL_ARGS, launch(queue, kernel, 16));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(queue));
    CHECK(!strcmp(deaths, "bac"));
}

CASE(absent_features_give_the_specified_answers) {
    EQUAL(CL_INVALID_OPERATION, clSetDefaultDeviceCommandQueue(context, device, queue));
    EQUAL(CL_INVALID_OPERATION, clEnqueueNativeKernel(queue, free, NULL, 0, 0, NULL, NULL, NO_EVENTS));
    REFUSED(CL_INVALID_OPERATION, clCreatePipe(context, 0, 4, 4, NULL, &error));
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels(context, 1, &device, "none", &error));
    cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    EQUAL(CL_INVALID_VALUE, clCreateSubDevices(device, halves, 0, NULL, NULL));
}
