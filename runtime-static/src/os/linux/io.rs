//! The standard streams, the environment, and the files that lookups read and misses write.

use alloc::vec::Vec;
use core::ffi::{CStr, c_void};

use super::libc;
use crate::error::{Error, Result};
use crate::fallible::concat;

/// An environment variable that is set and not empty. A set-user-ID program sees none.
pub fn environment(name: &CStr) -> Option<&'static [u8]> {
    // SAFETY: the result is null or a C string, which libc does not free.
    let value = unsafe { libc::secure_getenv(name.as_ptr()).as_ref().map(|value| CStr::from_ptr(value)) };
    value.map(CStr::to_bytes).filter(|value| !value.is_empty())
}

/// # Safety
/// `file` is an open stream.
unsafe fn write(file: *mut c_void, bytes: &[u8]) -> bool {
    // SAFETY: as the caller promises.
    unsafe { libc::fwrite(bytes.as_ptr(), 1, bytes.len(), file) == bytes.len() }
}

/// Writes to standard output in one piece, in order with the application's own `printf`.
pub fn print(text: &[u8]) -> bool {
    // SAFETY: libc opened the stream.
    unsafe { write(libc::stdout, text) }
}

pub fn flush_output() {
    // SAFETY: libc opened the stream.
    unsafe { libc::fflush(libc::stdout) };
}

/// Writes to standard error.
pub fn warn(text: &[u8]) {
    // SAFETY: libc opened the stream.
    unsafe { write(libc::stderr, text) };
}

fn c_path(path: &[u8]) -> Option<Vec<u8>> {
    concat(&[path, b"\0"]).ok().filter(|_| !path.contains(&0))
}

fn with_file<R>(path: &[u8], mode: &CStr, action: impl FnOnce(*mut c_void) -> Option<R>) -> Option<R> {
    // SAFETY: both strings end in a NUL.
    let file = unsafe { libc::fopen(c_path(path)?.as_ptr(), mode.as_ptr()) };
    if file.is_null() {
        return None;
    }
    let result = action(file);
    // SAFETY: the stream is open, and is not used again.
    let closed = unsafe { libc::fclose(file) } == 0;
    result.filter(|_| closed)
}

/// The contents of a file, or nothing if there is none to read. Files too large to hold, or to be
/// a header, are an error.
pub fn read_file(path: &[u8]) -> Result<Option<Vec<u8>>> {
    const MAX_BYTES: usize = 256 << 20;
    let mut contents = Vec::new();
    let complete = with_file(path, c"rbe", |file| {
        while contents.len() < MAX_BYTES && contents.try_reserve(4096).is_ok() {
            let room = contents.spare_capacity_mut();
            // SAFETY: `fread` initialises as many bytes of the spare room as it returns.
            unsafe {
                let count = libc::fread(room.as_mut_ptr().cast(), 1, room.len(), file);
                if count == 0 {
                    return (libc::ferror(file) == 0).then_some(true);
                }
                contents.set_len(contents.len() + count);
            }
        }
        Some(false)
    });
    match complete {
        Some(false) => Err(Error::OutOfHostMemory),
        complete => Ok(complete.map(|_| contents)),
    }
}

/// Creates a folder and those above it, as far as it can.
fn create_folder(path: &[u8]) {
    for end in (1..=path.len()).filter(|&end| path.get(end).is_none_or(|&byte| byte == b'/')) {
        if let Some(folder) = c_path(&path[..end]) {
            // SAFETY: the path ends in a NUL.
            unsafe { libc::mkdir(folder.as_ptr(), 0o777) };
        }
    }
}

/// Gives `path` these contents, whole or not at all, whoever else is writing it. Until then they
/// are under a name that starts with a dot.
pub fn replace_file(path: &[u8], contents: &[u8]) -> Option<()> {
    let writer = (libc::getpid() as u128) << 64 | libc::pthread_self() as u128;
    let name: [u8; 24] = core::array::from_fn(|digit| b'a' + (writer >> (4 * digit) & 15) as u8);
    let folder = &path[..path.iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1)];
    create_folder(folder);
    let partial = concat(&[folder, b".", &name]).ok()?;
    let (from, to) = (c_path(&partial)?, c_path(path)?);
    // SAFETY: the stream is open, and the paths end in a NUL.
    unsafe {
        let written = with_file(&partial, c"wbe", |file| write(file, contents).then_some(()));
        let replaced = written.filter(|()| libc::rename(from.as_ptr(), to.as_ptr()) == 0);
        if replaced.is_none() {
            libc::unlink(from.as_ptr());
        }
        replaced
    }
}
