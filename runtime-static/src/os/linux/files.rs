//! What drivers need of Linux: device nodes, serial ports and sysfs.
//!
//! A path is anything that displays as one.

use alloc::vec::Vec;
use core::ffi::{c_int, c_short, c_uint, c_ulong};
use core::fmt::Display;
use core::ptr;

pub use super::errno::Errno;
use super::errno::{Result, c_text, call};
use super::libc;
pub use super::registers::Registers;
use super::sync::now_ns;

const O_WRONLY: c_int = 1;
const O_RDWR: c_int = 2;
const O_NOCTTY: c_int = 0o400;
const O_NONBLOCK: c_int = 0o4000;
const O_CLOEXEC: c_int = 0o2000000;
const LOCK_EX_NB: c_int = 2 | 4;
const MAP_SHARED: c_int = 1;
const POLLIN: c_short = 1;
const POLLOUT: c_short = 4;
/// Sets a terminal's mode, with any baud rate, and drops its unread input.
const TCSETSF2: c_ulong = 0x402c_542d;
/// `BOTHER | CLOCAL | CREAD | CS8`.
const RAW_8N1: c_uint = 0x1000 | 0x800 | 0x80 | 0x30;
const VMIN: usize = 6;

#[repr(C)]
struct PollFd(c_int, c_short, c_short);

/// The kernel's `termios2`.
#[repr(C)]
struct Terminal {
    flags: [c_uint; 4],
    discipline: u8,
    characters: [u8; 19],
    speeds: [c_uint; 2],
}

unsafe extern "C" {
    safe fn close(fd: c_int) -> c_int;
    safe fn flock(fd: c_int, operation: c_int) -> c_int;
    safe fn usleep(microseconds: c_uint) -> c_int;
    fn open(path: *const u8, flags: c_int, ...) -> c_int;
    fn read(fd: c_int, into: *mut u8, bytes: usize) -> isize;
    fn write(fd: c_int, from: *const u8, bytes: usize) -> isize;
    fn poll(fds: *mut PollFd, count: c_ulong, milliseconds: c_int) -> c_int;
    fn ioctl(fd: c_int, request: c_ulong, ...) -> c_int;
    fn access(path: *const u8, mode: c_int) -> c_int;
    fn rmdir(path: *const u8) -> c_int;
    fn mkstemps(template: *mut u8, suffix_bytes: c_int) -> c_int;
}

/// Calls a function of one path.
fn on_path(path: impl Display, function: impl Fn(*const u8) -> c_int) -> Result<c_int> {
    let path = c_text(path)?;
    call(|| function(path.as_ptr()))
}

pub fn exists(path: impl Display) -> bool {
    // SAFETY: the path ends in a NUL, as it does for the three functions below.
    on_path(path, |path| unsafe { access(path, 0) }).is_ok()
}

pub fn make_folder(path: impl Display) -> Result {
    // SAFETY: see `exists`.
    on_path(path, |path| unsafe { libc::mkdir(path, 0o777) }).map(drop)
}

pub fn remove_folder(path: impl Display) -> Result {
    // SAFETY: see `exists`.
    on_path(path, |path| unsafe { rmdir(path) }).map(drop)
}

pub fn remove_file(path: impl Display) -> Result {
    // SAFETY: see `exists`.
    on_path(path, |path| unsafe { libc::unlink(path) }).map(drop)
}

/// May end early.
pub fn sleep(nanoseconds: u64) {
    usleep((nanoseconds / 1000).min(500_000) as c_uint);
}

pub struct File(c_int);

impl File {
    fn open_with(path: impl Display, flags: c_int) -> Result<Self> {
        // SAFETY: the path ends in a NUL, and no flag calls for a mode.
        on_path(path, |path| unsafe { open(path, flags | O_CLOEXEC, 0) }).map(Self)
    }

    pub fn to_read(path: impl Display) -> Result<Self> {
        Self::open_with(path, 0)
    }

    /// A file that is there already.
    pub fn to_write(path: impl Display) -> Result<Self> {
        Self::open_with(path, O_WRONLY)
    }

    /// Its reads and writes never block.
    pub fn device(path: impl Display) -> Result<Self> {
        Self::open_with(path, O_RDWR | O_NOCTTY | O_NONBLOCK)
    }

    /// A new file whose name ends in `suffix`, and its path.
    pub fn temporary(folder: &str, suffix: &str) -> Result<(Self, Vec<u8>)> {
        let mut path = c_text(format_args!("{folder}/clbake-XXXXXX{suffix}"))?;
        // SAFETY: the template is writable, and ends in a NUL.
        let fd = call(|| unsafe { mkstemps(path.as_mut_ptr(), suffix.len() as c_int) })?;
        path.pop();
        Ok((Self(fd), path))
    }

    /// Fails with [`Errno::WOULD_BLOCK`] while another has the lock. Closing gives it up.
    pub fn try_lock(&self) -> Result {
        call(|| flock(self.0, LOCK_EX_NB)).map(drop)
    }

    pub fn read(&self, into: &mut [u8]) -> Result<usize> {
        // SAFETY: the slice is writable.
        call(|| unsafe { read(self.0, into.as_mut_ptr(), into.len()) }).map(|count| count as usize)
    }

    /// `patience_ns` is for a device that takes nothing more.
    pub fn write_all(&self, mut from: &[u8], patience_ns: u64) -> Result {
        while !from.is_empty() {
            // SAFETY: the slice is readable.
            match call(|| unsafe { write(self.0, from.as_ptr(), from.len()) }) {
                Ok(0) => return Err(Errno::IO),
                Ok(count) => from = &from[count as usize..],
                Err(Errno::WOULD_BLOCK) if self.wait_for(POLLOUT, patience_ns)? => {}
                Err(Errno::WOULD_BLOCK) => return Err(Errno::TIMED_OUT),
                Err(other) => return Err(other),
            }
        }
        Ok(())
    }

    /// Says whether a read would now give bytes or an error.
    pub fn wait_to_read(&self, nanoseconds: u64) -> Result<bool> {
        self.wait_for(POLLIN, nanoseconds)
    }

    fn wait_for(&self, events: c_short, nanoseconds: u64) -> Result<bool> {
        let end = now_ns().saturating_add(nanoseconds);
        let milliseconds =
            || end.saturating_sub(now_ns()).div_ceil(1_000_000).min(c_int::MAX as u64) as c_int;
        // SAFETY: there is one record.
        call(|| unsafe { poll(&mut PollFd(self.0, events, 0), 1, milliseconds()) }).map(|ready| ready > 0)
    }

    /// Has a terminal pass all bytes untouched: 8 bits, no parity, no flow control.
    pub fn make_raw(&self, baud: u32) -> Result {
        let mut mode =
            Terminal { flags: [0, 0, RAW_8N1, 0], discipline: 0, characters: [0; _], speeds: [baud; 2] };
        mode.characters[VMIN] = 1;
        // SAFETY: the request takes this record.
        call(|| unsafe { ioctl(self.0, TCSETSF2, &raw const mode) }).map(drop)
    }

    pub fn map(&self, bytes: usize) -> Result<Registers> {
        // SAFETY: the kernel chooses the place.
        let start =
            unsafe { libc::mmap(ptr::null_mut(), bytes, libc::PROT_READ_WRITE, MAP_SHARED, self.0, 0) };
        if start.addr() == usize::MAX { Err(Errno::last()) } else { Ok(Registers { start, bytes }) }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        close(self.0);
    }
}
