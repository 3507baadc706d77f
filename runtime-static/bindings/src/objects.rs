//! OpenCL's objects, each released when it is dropped.

use core::ffi::CStr;
use core::future::poll_fn;
use core::marker::PhantomData;
use core::ptr::{self, null, null_mut};
use core::task::Poll;

use bytemuck::Pod;

use crate::sys::{self, Handle};
use crate::{Result, check};

macro_rules! owned {
    ($(#[$doc:meta])* $visibility:vis $name:ident, $release:ident) => {
        $(#[$doc])*
        $visibility struct $name(Handle);

        impl $name {
            /// For the C functions.
            pub fn handle(&self) -> Handle {
                self.0
            }
        }

        // SAFETY: the runtime lets any thread use any object.
        unsafe impl Send for $name {}

        impl Drop for $name {
            fn drop(&mut self) {
                sys::$release(self.0);
            }
        }
    };
}

owned!(Context, clReleaseContext);
owned!(CommandQueue, clReleaseCommandQueue);
owned!(Memory, clReleaseMemObject);
owned!(
    /// A baked program.
    pub Program, clReleaseProgram
);
owned!(
    /// A kernel with its arguments.
    pub Kernel, clReleaseKernel
);
owned!(
    /// A launch, which goes on if this is dropped.
    pub Event, clReleaseEvent
);

/// Memory for kernels, on the runtime's heap.
pub struct Buffer<T>(Memory, PhantomData<T>);

impl<T> Buffer<T> {
    /// For the C functions.
    pub fn handle(&self) -> Handle {
        self.0.handle()
    }
}

fn created(create: impl FnOnce(&mut i32) -> Handle) -> Result<Handle> {
    let mut error = 0;
    let handle = create(&mut error);
    check(error).map(|()| handle)
}

/// An in-order queue on the default device, with a context of its own.
pub struct Queue {
    queue: CommandQueue,
    context: Context,
    device: Handle,
}

// SAFETY: the runtime lets any thread use any object.
unsafe impl Send for Queue {}

impl Queue {
    pub fn new() -> Result<Self> {
        let mut device = null_mut();
        // SAFETY: each list has the one element that its count says.
        unsafe {
            check(sys::clGetDeviceIDs(null_mut(), sys::DEVICE_TYPE_DEFAULT, 1, &mut device, null_mut()))?;
            let context =
                created(|error| sys::clCreateContext(null(), 1, &device, null(), null_mut(), error));
            let context = Context(context?);
            let queue =
                CommandQueue(created(|error| sys::clCreateCommandQueue(context.0, device, 0, error))?);
            Ok(Self { queue, context, device })
        }
    }

    /// For the C functions.
    pub fn handle(&self) -> Handle {
        self.queue.handle()
    }

    /// The program that one of the build script's constants names.
    pub fn program(&self, token: &[u8]) -> Result<Program> {
        let (context, length, binary) = (self.context.handle(), token.len(), token.as_ptr());
        // SAFETY: each list has one element, and the binary has the stated length.
        unsafe {
            let program = Program(created(|error| {
                sys::clCreateProgramWithBinary(context, 1, &self.device, &length, &binary, null_mut(), error)
            })?);
            check(sys::clBuildProgram(program.0, 0, null(), null(), null(), null_mut())).map(|()| program)
        }
    }

    /// A buffer of `len` elements, whose contents are arbitrary.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: nothing is copied.
        unsafe { self.create_buffer(sys::MEM_READ_WRITE, len.saturating_mul(size_of::<T>()), null()) }
    }

    pub fn buffer_from<T: Pod>(&self, contents: &[T]) -> Result<Buffer<T>> {
        // SAFETY: the size is that of the contents.
        unsafe { self.create_buffer(sys::MEM_COPY_HOST_PTR, size_of_val(contents), contents.as_ptr()) }
    }

    /// # Safety
    /// `host` is what `flags` ask for.
    unsafe fn create_buffer<T>(&self, flags: u64, bytes: usize, host: *const T) -> Result<Buffer<T>> {
        let host = host.cast_mut().cast();
        // SAFETY: as the caller promises.
        let handle =
            created(|error| unsafe { sys::clCreateBuffer(self.context.0, flags, bytes, host, error) });
        Ok(Buffer(Memory(handle?), PhantomData))
    }

    /// Runs all earlier commands to their end, then copies from the start of `buffer`.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>, to: &mut [T]) -> Result {
        let (bytes, to) = (size_of_val(to), to.as_mut_ptr().cast());
        // SAFETY: the call blocks, so the slice outlives the copy.
        check(unsafe {
            sys::clEnqueueReadBuffer(self.handle(), buffer.handle(), 1, 0, bytes, to, 0, null(), null_mut())
        })
    }

    /// Runs all earlier commands to their end, then copies to the start of `buffer`.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, from: &[T]) -> Result {
        let (bytes, from) = (size_of_val(from), from.as_ptr().cast());
        // SAFETY: the call blocks, so the slice outlives the copy.
        check(unsafe {
            sys::clEnqueueWriteBuffer(
                self.handle(),
                buffer.handle(),
                1,
                0,
                bytes,
                from,
                0,
                null(),
                null_mut(),
            )
        })
    }

    /// Queues a launch of the kernel with its present arguments, and tells any workers.
    ///
    /// # Safety
    /// With this range and these arguments, the kernel stays inside its buffers.
    pub unsafe fn launch<const DIMENSIONS: usize>(
        &self,
        kernel: &Kernel,
        global: [usize; DIMENSIONS],
        local: Option<[usize; DIMENSIONS]>,
    ) -> Result<Event> {
        let (local, mut event) = (local.as_ref().map_or(null(), |local| local.as_ptr()), null_mut());
        // SAFETY: both sizes have an element a dimension, and the caller vouches for the kernel.
        check(unsafe {
            sys::clEnqueueNDRangeKernel(
                self.handle(),
                kernel.0,
                DIMENSIONS as u32,
                null(),
                global.as_ptr(),
                local,
                0,
                null(),
                &mut event,
            )
        })?;
        sys::clFlush(self.handle());
        Ok(Event(event))
    }
}

impl Program {
    pub fn kernel(&self, name: &CStr) -> Result<Kernel> {
        // SAFETY: the name ends in a NUL.
        created(|error| unsafe { sys::clCreateKernel(self.0, name.as_ptr(), error) }).map(Kernel)
    }
}

impl Kernel {
    pub fn set_value<T: Pod>(&mut self, index: u32, value: T) -> Result {
        self.set(index, &value)
    }

    /// A launch is refused if the buffer has been dropped by then.
    pub fn set_buffer<T>(&mut self, index: u32, buffer: &Buffer<T>) -> Result {
        self.set(index, &buffer.handle())
    }

    pub fn set_local(&mut self, index: u32, bytes: usize) -> Result {
        // SAFETY: nothing is read.
        check(unsafe { sys::clSetKernelArg(self.0, index, bytes, null()) })
    }

    fn set<T>(&mut self, index: u32, value: &T) -> Result {
        // SAFETY: the size is that of the value.
        check(unsafe { sys::clSetKernelArg(self.0, index, size_of::<T>(), ptr::from_ref(value).cast()) })
    }
}

impl Event {
    /// Whether the launch is complete, or else why it failed.
    pub fn is_complete(&self) -> Result<bool> {
        let (name, mut status) = (sys::EVENT_COMMAND_EXECUTION_STATUS, 0);
        // SAFETY: the answer is an `i32`.
        check(unsafe {
            sys::clGetEventInfo(self.0, name, size_of::<i32>(), (&raw mut status).cast(), null_mut())
        })?;
        check(status).map(|()| status == 0)
    }

    /// Works on the launch until it is over.
    pub fn wait(&self) -> Result {
        // SAFETY: the list has one element.
        check(unsafe { sys::clWaitForEvents(1, &self.0) })
    }

    /// Works until the launch is over, and lets the executor's other tasks run after every `max_groups`.
    pub async fn finish(&self, max_groups: usize) -> Result {
        poll_fn(|task| {
            crate::poll(max_groups.max(1));
            if self.is_complete()? {
                return Poll::Ready(Ok(()));
            }
            task.waker().wake_by_ref();
            Poll::Pending
        })
        .await
    }
}
