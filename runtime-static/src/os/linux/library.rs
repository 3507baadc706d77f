//! Loads the libraries that the recorder makes.

use alloc::ffi::CString;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::NonNull;

const RTLD_NOW: c_int = 2;

#[link(name = "dl")]
unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

/// The address of a symbol in a library, which stays loaded for ever.
///
/// # Safety
/// Whatever the library runs on loading is sound.
pub unsafe fn load_symbol(path: &[u8], name: &CStr) -> Option<NonNull<c_void>> {
    let path = CString::new(path).ok()?;
    // SAFETY: both are C strings, and the rest is as the caller promises.
    NonNull::new(unsafe { dlsym(NonNull::new(dlopen(path.as_ptr(), RTLD_NOW))?.as_ptr(), name.as_ptr()) })
}
