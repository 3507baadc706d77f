//! Contexts.

use alloc::vec::Vec;

use super::info::Answer;
use super::platform::devices_of_type;
use super::pointer::{In, Out, repeats_name};
use super::{Status, code, create, status};
use crate::cl;
use crate::core::context::Context;
use crate::core::object::{Handle, Notify, Ref, UserData};
use crate::core::platform::{Device, Platform};
use crate::error::{Error, Result, require};
use crate::fallible::{TryGrow, copy_of};

/// The runtime reports every error by a code, and so never calls this.
type ErrorCallback = Option<extern "C" fn()>;

fn check_properties(properties: In<usize>, callback: ErrorCallback, data: UserData) -> Result<Vec<usize>> {
    let properties = properties.properties()?;
    for &[name, value] in properties.as_chunks().0 {
        match u32::try_from(name) {
            Ok(cl::CONTEXT_PLATFORM) => drop(Handle::<Platform>::from_address(value).get()?),
            Ok(cl::CONTEXT_INTEROP_USER_SYNC) if value <= 1 => {}
            _ => return Err(Error::InvalidProperty),
        }
    }
    require(!repeats_name(properties), Error::InvalidProperty)?;
    require(callback.is_some() || data.is_null(), Error::InvalidValue)?;
    copy_of(properties)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateContext(
    properties: In<usize>,
    count: u32,
    handles: In<Handle<Device>>,
    callback: ErrorCallback,
    data: UserData,
    error: Out<Status>,
) -> Handle<Context> {
    create(error, || {
        let properties = check_properties(properties, callback, data)?;
        let mut devices: Vec<Ref<Device>> = Vec::new();
        for handle in handles.items(count as usize)? {
            let device = handle.get()?;
            if !devices.contains(&device) {
                devices.try_push(device)?;
            }
        }
        Context::new(devices, properties)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateContextFromType(
    properties: In<usize>,
    device_type: u64,
    callback: ErrorCallback,
    data: UserData,
    error: Out<Status>,
) -> Handle<Context> {
    create(error, || {
        let properties = check_properties(properties, callback, data)?;
        Context::new(devices_of_type(Platform::get()?, device_type)?, properties)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainContext(context: Handle<Context>) -> Status {
    code(context.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseContext(context: Handle<Context>) -> Status {
    code(context.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetContextInfo(
    context: Handle<Context>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (context, answer) = (context.get()?, Answer { room, value, size });
        match name {
            cl::CONTEXT_REFERENCE_COUNT => answer.uint(context.handle_count()),
            cl::CONTEXT_NUM_DEVICES => answer.uint(context.devices.len() as u32),
            cl::CONTEXT_DEVICES => answer.objects(&context.devices),
            cl::CONTEXT_PROPERTIES => answer.list(&context.properties),
            _ => Err(Error::InvalidValue),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetContextDestructorCallback(
    context: Handle<Context>,
    callback: Option<Notify<Context>>,
    data: UserData,
) -> Status {
    status(|| context.get()?.destructors.add(callback.ok_or(Error::InvalidValue)?, data))
}
