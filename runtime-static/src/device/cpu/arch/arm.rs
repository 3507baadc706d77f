//! 32-bit Arm with an FPU. NEON ignores the mode: it always rounds to nearest and flushes denormals.

use core::arch::asm;

#[cfg(target_os = "linux")]
pub use clbake_format::processor::ARMV7 as FEATURES;

/// FPSCR.
pub struct FloatMode(u32);

const FLUSH_DENORMALS: u32 = 1 << 24;

fn write_fpscr(mode: u32) {
    // SAFETY: the runtime does no floating-point arithmetic until the caller's mode is back.
    unsafe { asm!("vmsr fpscr, {}", in(reg) mode, options(nostack)) };
}

/// Rounds to nearest and masks traps. Returns what to restore.
pub fn enter_float_mode(flushes_denormals: bool) -> FloatMode {
    let mode: u32;
    // SAFETY: this only reads.
    unsafe { asm!("vmrs {}, fpscr", out(reg) mode, options(nostack)) };
    write_fpscr(if flushes_denormals { FLUSH_DENORMALS } else { 0 });
    FloatMode(mode)
}

pub fn restore_float_mode(FloatMode(mode): FloatMode) {
    write_fpscr(mode);
}

/// Calls `function(argument)` with the stack pointer at `top`.
///
/// # Safety
/// `top` is the aligned end of unused memory that is large enough.
#[cfg(target_os = "linux")]
#[unsafe(naked)]
pub unsafe extern "C" fn call_on_stack(
    argument: *mut u8,
    function: unsafe extern "C" fn(*mut u8),
    top: *mut u8,
) {
    core::arch::naked_asm!(
        "push {{r4, lr}}",
        "mov r4, sp",
        "mov sp, r2",
        "blx r1",
        "mov sp, r4",
        "pop {{r4, pc}}"
    )
}
