//! The C library's way of failing.

use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int};
use core::fmt::{self, Display};

use crate::fallible::text_of;

unsafe extern "C" {
    fn __errno_location() -> *const c_int;
    safe fn strerror(code: c_int) -> *const c_char;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub(super) c_int);

pub type Result<T = ()> = core::result::Result<T, Errno>;

impl Errno {
    const INTERRUPTED: Self = Self(4);
    pub const IO: Self = Self(5);
    pub const WOULD_BLOCK: Self = Self(11);
    pub const NO_MEMORY: Self = Self(12);
    pub const TIMED_OUT: Self = Self(110);

    pub(super) fn last() -> Self {
        // SAFETY: it is this thread's own.
        Self(unsafe { *__errno_location() })
    }
}

impl Display for Errno {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // SAFETY: `strerror` always gives a C string.
        out.write_str(unsafe { CStr::from_ptr(strerror(self.0)) }.to_str().unwrap_or("an error"))
    }
}

/// Makes a system call until no signal interrupts it.
pub fn call<T: Default + PartialOrd>(mut system_call: impl FnMut() -> T) -> Result<T> {
    loop {
        match system_call() {
            result if result >= T::default() => return Ok(result),
            _ if Errno::last() == Errno::INTERRUPTED => {}
            _ => return Err(Errno::last()),
        }
    }
}

pub fn c_text(text: impl Display) -> Result<Vec<u8>> {
    text_of(&format_args!("{text}\0")).map_err(|_| Errno::NO_MEMORY)
}
