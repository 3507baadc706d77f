//! The entry points of optional features that no device has, with the answers that the
//! specification sets for that.

use super::pointer::Out;
use super::{Status, code, create};
use crate::core::context::Context;
use crate::core::memory::Memory;
use crate::core::object::{Handle, Object};
use crate::core::platform::Device;
use crate::core::program::Program;
use crate::core::queue::Queue;
use crate::error::Error;

/// An argument that is not looked at.
type Unused = usize;

fn refuse<T: Object>(handle: Handle<T>, error: Error) -> Status {
    code(handle.get().and(Err(error)))
}

/// Declares entry points that check their first argument and fail. C lets a callee ignore the rest.
macro_rules! refusals {
    ($($($name:ident),+: $first:ty => $error:ident;)*) => {$($(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name(handle: Handle<$first>) -> Status {
            refuse(handle, Error::$error)
        }
    )+)*};
}

refusals! {
    clCreateSubDevices: Device => InvalidValue;
    clSetDefaultDeviceCommandQueue: Context => InvalidOperation;
    clGetPipeInfo: Memory => InvalidMemObject;
    clSetProgramReleaseCallback: Program => InvalidOperation;
    clEnqueueNativeKernel: Queue => InvalidOperation;
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreatePipe(
    context: Handle<Context>,
    _flags: u64,
    _packet_bytes: u32,
    _packets: u32,
    _properties: Unused,
    error: Out<Status>,
) -> Handle<Memory> {
    create(error, || context.get().and(Err(Error::InvalidOperation)))
}

/// The extensions that the ICD loader has slots and symbols for.
#[cfg(feature = "icd")]
pub mod extensions {
    use super::*;
    use crate::core::kernel::Kernel;

    refusals! {
        clCreateSubDevicesEXT, clRetainDeviceEXT, clReleaseDeviceEXT: Device => InvalidOperation;
        clGetKernelSubGroupInfoKHR: Kernel => InvalidOperation;
        clGetGLObjectInfo, clGetGLTextureInfo: Memory => InvalidOperation;
        clEnqueueAcquireGLObjects, clEnqueueReleaseGLObjects: Queue => InvalidContext;
        clEnqueueAcquireEGLObjectsKHR, clEnqueueReleaseEGLObjectsKHR: Queue => InvalidOperation;
    }

    #[unsafe(no_mangle)]
    pub extern "C" fn clGetGLContextInfoKHR() -> Status {
        Error::InvalidOperation as Status
    }

    /// Declares entry points that make an object from another API's, for which no context is made.
    macro_rules! no_sharing {
        ($($name:ident($($between:ty),*);)*) => {$(
            #[unsafe(no_mangle)]
            pub extern "C" fn $name(_: Handle<Context>, $(_: $between,)* error: Out<Status>) -> Handle<Memory> {
                create(error, || Err(Error::InvalidContext))
            }
        )*};
    }

    no_sharing! {
        clCreateFromGLBuffer(u64, u32);
        clCreateFromGLRenderbuffer(u64, u32);
        clCreateFromGLTexture(u64, u32, i32, u32);
        clCreateFromGLTexture2D(u64, u32, i32, u32);
        clCreateFromGLTexture3D(u64, u32, i32, u32);
        clCreateEventFromGLsyncKHR(Unused);
        clCreateFromEGLImageKHR(Unused, Unused, u64, Unused);
        clCreateEventFromEGLSyncKHR(Unused, Unused);
    }
}
