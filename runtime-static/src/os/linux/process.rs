//! What only the recorder does: run another program, and load the library that it makes.

use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::ptr::{self, NonNull};

const EINTR: c_int = 4;
const RTLD_NOW: c_int = 2;

#[link(name = "dl")]
unsafe extern "C" {
    fn posix_spawn(
        id: *mut c_int,
        path: *const c_char,
        actions: *const c_void,
        attributes: *const c_void,
        arguments: *const *const c_char,
        environment: *const *const c_char,
    ) -> c_int;
    fn waitpid(id: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn __errno_location() -> *const c_int;
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
}

pub fn process_id() -> c_int {
    super::libc::getpid()
}

/// Runs the program that the first argument names, to its end. Its status is not told, since the
/// application may have reaped it.
pub fn run_process(arguments: &[&[u8]], environment: &[&[u8]]) -> Option<()> {
    let owned =
        |texts: &[&[u8]]| texts.iter().map(|text| CString::new(*text).ok()).collect::<Option<Vec<_>>>();
    let pointers =
        |texts: &[CString]| texts.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect::<Vec<_>>();
    let (arguments, environment) = (owned(arguments)?, owned(environment)?);
    let (path, mut id) = (arguments.first()?.as_ptr(), 0);
    let (arguments, environment) = (pointers(&arguments), pointers(&environment));
    // SAFETY: both lists end in a null, and the C strings that they point at outlive the calls.
    unsafe {
        if posix_spawn(&mut id, path, ptr::null(), ptr::null(), arguments.as_ptr(), environment.as_ptr()) != 0
        {
            return None;
        }
        while waitpid(id, ptr::null_mut(), 0) < 0 && *__errno_location() == EINTR {}
    }
    Some(())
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
