//! Linux, through glibc or musl.

#[cfg(feature = "drivers")]
pub mod files;
pub mod io;
mod libc;
pub mod memory;
#[cfg(feature = "record")]
pub mod process;
pub mod sync;
pub mod thread;
