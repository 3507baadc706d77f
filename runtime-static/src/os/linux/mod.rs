//! Linux, through glibc or musl.

pub mod io;
mod libc;
pub mod memory;
pub mod sync;
pub mod thread;
