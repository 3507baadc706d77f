//! The C functions, as `CL/cl.h` and `clbake.h` declare them.

use core::ffi::{c_char, c_void};

/// Any of OpenCL's objects.
pub type Handle = *mut c_void;

pub const DEVICE_TYPE_DEFAULT: u64 = 1;
pub const MEM_READ_WRITE: u64 = 1;
pub const MEM_COPY_HOST_PTR: u64 = 1 << 5;
pub const EVENT_COMMAND_EXECUTION_STATUS: u32 = 0x11d3;

#[repr(C)]
pub struct Board {
    pub size: usize,
    pub heap: *mut u8,
    pub heap_bytes: usize,
    pub scratch: *mut u8,
    pub scratch_bytes: usize,
    pub hooks: crate::Hooks,
}

unsafe extern "C" {
    pub fn clbake_init(board: *const Board) -> i32;
    pub fn clbake_work(scratch: *mut u8, scratch_bytes: usize) -> !;
    pub safe fn clbake_poll(max_groups: usize) -> i32;
    pub fn clbake_get_hash(bundle: usize, hash: *mut u8) -> i32;

    pub fn clGetDeviceIDs(
        platform: Handle,
        kind: u64,
        room: u32,
        devices: *mut Handle,
        count: *mut u32,
    ) -> i32;
    pub fn clCreateContext(
        properties: *const usize,
        count: u32,
        devices: *const Handle,
        callback: *const c_void,
        data: *mut c_void,
        error: *mut i32,
    ) -> Handle;
    pub fn clCreateCommandQueue(context: Handle, device: Handle, properties: u64, error: *mut i32) -> Handle;
    pub fn clCreateProgramWithBinary(
        context: Handle,
        count: u32,
        devices: *const Handle,
        lengths: *const usize,
        binaries: *const *const u8,
        statuses: *mut i32,
        error: *mut i32,
    ) -> Handle;
    pub fn clBuildProgram(
        program: Handle,
        count: u32,
        devices: *const Handle,
        options: *const c_char,
        callback: *const c_void,
        data: *mut c_void,
    ) -> i32;
    pub fn clCreateKernel(program: Handle, name: *const c_char, error: *mut i32) -> Handle;
    pub fn clSetKernelArg(kernel: Handle, index: u32, bytes: usize, value: *const c_void) -> i32;
    pub fn clCreateBuffer(
        context: Handle,
        flags: u64,
        bytes: usize,
        host: *mut u8,
        error: *mut i32,
    ) -> Handle;
    pub fn clEnqueueReadBuffer(
        queue: Handle,
        buffer: Handle,
        blocking: u32,
        offset: usize,
        bytes: usize,
        to: *mut u8,
        waits: u32,
        wait_list: *const Handle,
        event: *mut Handle,
    ) -> i32;
    pub fn clEnqueueWriteBuffer(
        queue: Handle,
        buffer: Handle,
        blocking: u32,
        offset: usize,
        bytes: usize,
        from: *const u8,
        waits: u32,
        wait_list: *const Handle,
        event: *mut Handle,
    ) -> i32;
    pub fn clEnqueueNDRangeKernel(
        queue: Handle,
        kernel: Handle,
        dimensions: u32,
        offset: *const usize,
        global: *const usize,
        local: *const usize,
        waits: u32,
        wait_list: *const Handle,
        event: *mut Handle,
    ) -> i32;
    pub fn clWaitForEvents(count: u32, events: *const Handle) -> i32;
    pub fn clGetEventInfo(event: Handle, name: u32, room: usize, value: *mut c_void, size: *mut usize)
    -> i32;

    // The runtime checks a handle before it follows it.
    pub safe fn clFlush(queue: Handle) -> i32;
    pub safe fn clReleaseContext(context: Handle) -> i32;
    pub safe fn clReleaseCommandQueue(queue: Handle) -> i32;
    pub safe fn clReleaseProgram(program: Handle) -> i32;
    pub safe fn clReleaseKernel(kernel: Handle) -> i32;
    pub safe fn clReleaseMemObject(memory: Handle) -> i32;
    pub safe fn clReleaseEvent(event: Handle) -> i32;
}
