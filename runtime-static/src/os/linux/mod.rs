//! Linux, through glibc or musl.

pub mod io;
mod libc;
pub mod memory;
#[cfg(feature = "record")]
pub mod process;
pub mod sync;
pub mod thread;
