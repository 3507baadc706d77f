//! x86-64.

use core::arch::x86_64::{__cpuid, __cpuid_count, _mm_sfence, _xgetbv};
use core::arch::{asm, naked_asm};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use clbake_format::processor::{Word, X86_64 as FEATURES};

use crate::device::PATTERN_BYTES;

/// A bit for each of [`FEATURES`].
fn detect_features() -> u32 {
    const XGETBV_ENABLED: u32 = 1 << 27;
    let structured = if __cpuid(0).eax >= 7 { __cpuid_count(7, 0).ebx } else { 0 };
    let words = [__cpuid(1).ecx, structured, __cpuid(0x8000_0001).ecx];
    let has_xgetbv = words[Word::Basic as usize] & XGETBV_ENABLED != 0;
    // SAFETY: the processor says that the instruction is enabled.
    let saved = if has_xgetbv { unsafe { _xgetbv(0) as u8 } } else { 0 };
    FEATURES.iter().rev().fold(0, |found, &(_, word, bit, registers)| {
        found << 1 | u32::from(words[word as usize] >> bit & 1 != 0 && saved & registers == registers)
    })
}

pub fn has_feature(name: &str) -> bool {
    // Each `cpuid` leaves a virtual machine, so ask only once.
    const DETECTED: u32 = 1 << 31;
    static FOUND: AtomicU32 = AtomicU32::new(0);
    if FOUND.load(Relaxed) == 0 {
        FOUND.store(detect_features() | DETECTED, Relaxed);
    }
    let index = FEATURES.iter().position(|feature| feature.0 == name);
    index.is_some_and(|index| FOUND.load(Relaxed) >> index & 1 != 0)
}

/// MXCSR.
pub struct FloatMode(u32);

const DEFAULT_MODE: u32 = 0x1f80;
const FLUSH_DENORMALS: u32 = 0x8040;
const EXCEPTION_FLAGS: u32 = 0x3f;

fn read_mxcsr() -> u32 {
    let mut mode = 0;
    // SAFETY: the instruction writes four bytes to `mode`.
    unsafe { asm!("stmxcsr [{}]", in(reg) &mut mode, options(nostack)) };
    mode
}

fn write_mxcsr(mode: u32) {
    // SAFETY: the runtime does no floating-point arithmetic until the caller's mode is back.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &mode, options(nostack)) };
}

/// Rounds to nearest and masks traps. Returns what to restore.
pub fn enter_float_mode(flushes_denormals: bool) -> FloatMode {
    let (mode, wanted) = (read_mxcsr(), DEFAULT_MODE | if flushes_denormals { FLUSH_DENORMALS } else { 0 });
    if mode & !EXCEPTION_FLAGS != wanted {
        write_mxcsr(wanted);
    }
    FloatMode(mode)
}

pub fn restore_float_mode(FloatMode(mode): FloatMode) {
    if read_mxcsr() != mode {
        write_mxcsr(mode);
    }
}

/// Calls `function(argument)` with the stack pointer at `top`. Debuggers can unwind through it.
///
/// # Safety
/// `top` is the aligned end of unused memory that is large enough.
#[unsafe(naked)]
pub unsafe extern "C" fn call_on_stack(
    argument: *mut u8,
    function: unsafe extern "C" fn(*mut u8),
    top: *mut u8,
) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        "mov rbp, rsp",
        ".cfi_def_cfa rbp, 16",
        ".cfi_offset rbp, -16",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// Copies lines of [`PATTERN_BYTES`] past the caches, moving `from` on by `step` after each.
///
/// # Safety
/// `to` is aligned to a line, `bytes` is whole lines, and both sides are valid and apart.
/// [`finish_streaming`] follows before the memory is used.
pub unsafe fn stream(to: *mut u8, from: *const u8, step: usize, bytes: usize) {
    for line in 0..bytes / PATTERN_BYTES {
        // SAFETY: as the caller promises. In assembly, since a build for size would not unroll this.
        unsafe {
            asm!(
                ".irp half, 0, 64",
                "prefetcht0 [{from} + \\half + 2048]",
                "movups xmm0, [{from} + \\half]",
                "movups xmm1, [{from} + \\half + 16]",
                "movups xmm2, [{from} + \\half + 32]",
                "movups xmm3, [{from} + \\half + 48]",
                "movntps [{to} + \\half], xmm0",
                "movntps [{to} + \\half + 16], xmm1",
                "movntps [{to} + \\half + 32], xmm2",
                "movntps [{to} + \\half + 48], xmm3",
                ".endr",
                from = in(reg) from.add(line * step),
                to = in(reg) to.add(line * PATTERN_BYTES),
                out("xmm0") _, out("xmm1") _, out("xmm2") _, out("xmm3") _,
                options(nostack, preserves_flags),
            );
        }
    }
}

/// Orders streaming stores before whatever tells another thread of them.
pub fn finish_streaming() {
    // SAFETY: every x86-64 processor has SSE.
    unsafe { _mm_sfence() }
}
