//! Other programs: those that load a bitstream, and the recorder's compiler.

use alloc::vec::Vec;
use core::ffi::{c_int, c_void};
use core::fmt::Display;
use core::ptr;

use super::errno::{Errno, Result, c_text, call};
use super::files::sleep;
use super::sync::now_ns;
use crate::fallible::collect;

const WNOHANG: c_int = 1;
const SIGKILL: c_int = 9;

unsafe extern "C" {
    static environ: *const *const u8;

    safe fn kill(id: c_int, signal: c_int) -> c_int;
    fn waitpid(id: c_int, status: *mut c_int, options: c_int) -> c_int;
    fn posix_spawnp(
        id: *mut c_int,
        program: *const u8,
        actions: *const c_void,
        attributes: *const c_void,
        arguments: *const *const u8,
        environment: *const *const u8,
    ) -> c_int;
}

/// Starts the program that the first argument names, with no shell. Each text ends in a NUL.
fn start(arguments: &[Vec<u8>], environment: Option<&[Vec<u8>]>) -> Result<c_int> {
    let list = |texts: &[Vec<u8>]| {
        collect(texts.iter().map(|text| text.as_ptr()).chain([ptr::null()]).map(Ok))
            .map_err(|_| Errno::NO_MEMORY)
    };
    let program = arguments.first().ok_or(Errno::IO)?.as_ptr();
    let (arguments, environment, mut id) = (list(arguments)?, environment.map(list).transpose()?, 0);
    // SAFETY: both lists end in a null, and their texts in NULs.
    let code = unsafe {
        let environment = environment.as_ref().map_or(environ, |list| list.as_ptr());
        posix_spawnp(&mut id, program, ptr::null(), ptr::null(), arguments.as_ptr(), environment)
    };
    if code == 0 { Ok(id) } else { Err(Errno(code)) }
}

/// The status of a child that has ended. An application that reaps its children hides it, and it is then 0.
fn reap(id: c_int, options: c_int) -> Option<c_int> {
    let mut status = 0;
    // SAFETY: the status is writable.
    (call(|| unsafe { waitpid(id, &mut status, options) }) != Ok(0)).then_some(status)
}

/// Runs a program from `PATH`, and says whether it succeeded. It is killed at the limit.
pub fn run_program<T: Display>(arguments: impl Iterator<Item = T>, limit_ns: u64) -> Result<bool> {
    let arguments =
        collect(arguments.map(|text| c_text(text).map_err(|_| crate::error::Error::OutOfHostMemory)));
    let id = start(&arguments.map_err(|_| Errno::NO_MEMORY)?, None)?;
    let end = now_ns().saturating_add(limit_ns);
    while now_ns() < end {
        if let Some(status) = reap(id, WNOHANG) {
            return Ok(status == 0);
        }
        sleep(5_000_000);
    }
    kill(id, SIGKILL);
    reap(id, 0);
    Err(Errno::TIMED_OUT)
}

/// Runs a program to its end, whatever its status.
#[cfg(feature = "record")]
pub fn run_process(arguments: &[&[u8]], environment: &[&[u8]]) -> Option<()> {
    let ended = |texts: &[&[u8]]| texts.iter().map(|text| [text, &b"\0"[..]].concat()).collect::<Vec<_>>();
    reap(start(&ended(arguments), Some(&ended(environment))).ok()?, 0).map(drop)
}

#[cfg(feature = "record")]
pub fn process_id() -> c_int {
    super::libc::getpid()
}
