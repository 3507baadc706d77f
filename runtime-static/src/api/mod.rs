//! OpenCL's entry points, which check and convert their arguments and call `core`.
//!
//! They are for C callers alone, who promise what the specification asks of their pointers.
//! [`pointer`] turns that promise into types, so the rest needs no `unsafe`.

#![allow(non_snake_case, reason = "the specification names the entry points")]

mod absent;
#[cfg(target_os = "none")]
mod board;
mod buffer;
mod context;
mod control;
mod device;
mod event;
#[cfg(feature = "icd")]
pub mod icd;
mod image;
mod info;
mod kernel;
mod launch;
mod order;
mod platform;
mod pointer;
mod program;
mod queue;
mod sampler;
mod spirv;
mod sub_groups;
mod svm;
mod transfer;
#[cfg(not(target_os = "none"))]
mod workers;

use self::pointer::Out;
use crate::core::object::{Handle, Object, Ref};
use crate::error::Result;

/// `cl_int` as an error code.
type Status = i32;

fn code(result: Result) -> Status {
    result.err().map_or(0, |error| error as Status)
}

/// The body of an entry point that returns a status.
fn status(body: impl FnOnce() -> Result) -> Status {
    code(body())
}

/// The body of an entry point that returns a new object.
fn create<T: Object>(error_code: Out<Status>, body: impl FnOnce() -> Result<Ref<T>>) -> Handle<T> {
    let created = body().map(Ref::into_handle);
    error_code.set(code(created.map(drop)));
    created.unwrap_or(Handle::NULL)
}
