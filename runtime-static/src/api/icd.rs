//! What the ICD loader needs of a driver.

use super::absent::extensions::*;
use super::pointer::Out;
use super::{
    Status, absent::*, buffer::*, context::*, device::*, event::*, image::*, kernel::*, launch::*,
    platform::*, program::*, queue::*, sampler::*, spirv::*, sub_groups::*, svm::*, transfer::*,
};
use crate::core::object::Handle;
use crate::core::platform::Platform;
use crate::entry_points::with_entry_points;

struct Table(&'static [*const ()]);

// SAFETY: the pointers are functions.
unsafe impl Sync for Table {}

macro_rules! table {
    ($($version:literal: $($name:ident),+ $([$($gap:tt)+])?;)*) => {
        Table(&[$($($name as *const (),)+ $($(core::ptr::null::<$gap>(),)+)?)*])
    };
}

static TABLE: Table = with_entry_points!(table);

/// The first word of every object.
pub fn dispatch_table() -> *mut u8 {
    TABLE.0.as_ptr().cast_mut().cast()
}

#[unsafe(no_mangle)]
pub extern "C" fn clIcdGetPlatformIDsKHR(
    room: u32,
    platforms: Out<Handle<Platform>>,
    count: Out<u32>,
) -> Status {
    clGetPlatformIDs(room, platforms, count)
}
