//! The machine that runs the cases, and awkward states of it that a runtime must cope with.

use std::{io, ptr, slice};

use anyhow::{Result, ensure};

use crate::Memory;

/// Wide enough that an access a whole gang or a few rows astray still faults.
const GUARD_BYTES: usize = 1 << 20;
/// A multiple of every page size in use.
const PAGE_BYTES: usize = 1 << 16;
const PADDING: u8 = 0xa5;

/// Bytes with a faulting page on one side, and known padding and then such a page on the other.
pub struct Guarded {
    mapping: *mut u8,
    accessible_bytes: usize,
    contents: std::ops::Range<usize>,
}

impl Guarded {
    pub fn new(bytes: usize, memory: Memory) -> Result<Self> {
        let accessible_bytes = bytes.next_multiple_of(PAGE_BYTES);
        let start = if memory == Memory::GuardAfter { accessible_bytes - bytes } else { 0 };
        let (length, flags) = (accessible_bytes + 2 * GUARD_BYTES, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new anonymous mapping touches no existing memory.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), length, libc::PROT_NONE, flags, -1, 0) };
        ensure!(mapping != libc::MAP_FAILED, "mmap: {}", io::Error::last_os_error());
        let guarded = Self { mapping: mapping.cast(), accessible_bytes, contents: start..start + bytes };
        let protection = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the range lies inside the new mapping.
        let status = unsafe { libc::mprotect(guarded.accessible().cast(), accessible_bytes, protection) };
        ensure!(status == 0, "mprotect: {}", io::Error::last_os_error());
        // SAFETY: the range has just become writable.
        unsafe { guarded.accessible().write_bytes(PADDING, accessible_bytes) };
        Ok(guarded)
    }

    fn accessible(&self) -> *mut u8 {
        self.mapping.wrapping_add(GUARD_BYTES)
    }

    pub fn address(&self) -> *mut u8 {
        self.accessible().wrapping_add(self.contents.start)
    }

    pub fn padding_is_intact(&self) -> bool {
        // SAFETY: the range is mapped and initialised, and this is only called between launches.
        let all = unsafe { slice::from_raw_parts(self.accessible(), self.accessible_bytes) };
        let padding = [&all[..self.contents.start], &all[self.contents.end..]];
        padding.iter().all(|side| side.iter().fold(0, |changed, byte| changed | (byte ^ PADDING)) == 0)
    }
}

impl Drop for Guarded {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own.
        unsafe { libc::munmap(self.mapping.cast(), self.accessible_bytes + 2 * GUARD_BYTES) };
    }
}

/// The built-in device with the widest ISA that this machine runs.
pub fn host_device() -> &'static str {
    cfg_select! {
        target_arch = "x86_64" => {
            match (is_x86_feature_detected!("avx512vl"), is_x86_feature_detected!("avx2")) {
                (true, _) => "x86-64-v4",
                (_, true) => "x86-64-v3",
                _ => "x86-64-v1",
            }
        }
        _ => { std::env::consts::ARCH }
    }
}

/// Ends the process if it is still here after `seconds` and has not called this again.
pub fn set_deadline(seconds: u32) {
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(seconds) };
}

/// Runs `launch`, which does no arithmetic of its own, rounding toward zero and flushing denormals.
/// Fails unless it leaves that mode as it found it.
pub fn in_disturbed_float_mode(launch: impl FnOnce() -> Result<()>) -> Result<()> {
    let usual = float_mode::swap(float_mode::DISTURBED);
    let result = launch();
    let after = float_mode::swap(usual) & !float_mode::STATUS;
    ensure!(after == float_mode::DISTURBED, "the launch left the floating-point mode at {after:#x}");
    result
}

#[cfg(target_arch = "x86_64")]
mod float_mode {
    pub const DISTURBED: u32 = 0xffc0;
    pub const STATUS: u32 = 0x3f;

    pub fn swap(new: u32) -> u32 {
        let mut old = 0;
        // SAFETY: both operands point at a `u32`, and the one caller computes nothing in the new mode.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new) };
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod float_mode {
    pub const DISTURBED: u64 = 0x01c0_0000;
    pub const STATUS: u64 = 0;

    pub fn swap(new: u64) -> u64 {
        let old;
        // SAFETY: the one caller computes nothing in the new mode.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new) };
        old
    }
}
