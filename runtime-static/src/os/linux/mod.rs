//! Linux, through glibc or musl.

#[cfg(feature = "drivers")]
mod errno;
#[cfg(feature = "drivers")]
pub mod files;
pub mod io;
mod libc;
#[cfg(feature = "record")]
pub mod library;
pub mod memory;
#[cfg(feature = "drivers")]
pub mod process;
#[cfg(feature = "drivers")]
mod registers;
pub mod sync;
pub mod thread;
