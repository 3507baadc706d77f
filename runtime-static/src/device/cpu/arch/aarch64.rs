//! AArch64.

use core::arch::{asm, naked_asm};

pub use clbake_format::processor::AARCH64 as FEATURES;

/// The control and status registers.
pub struct FloatMode(u64, u64);

const FLUSH_DENORMALS: u64 = 1 << 24;

/// Returns the mode before. Writing the register is slow, and seldom needed.
fn swap_control(wanted: u64) -> u64 {
    let control: u64;
    // SAFETY: the runtime does no floating-point arithmetic until the caller's mode is back.
    unsafe {
        asm!("mrs {}, fpcr", out(reg) control, options(nostack));
        if control != wanted {
            asm!("msr fpcr, {}", in(reg) wanted, options(nostack));
        }
    }
    control
}

/// Rounds to nearest and masks traps. Returns what to restore.
pub fn enter_float_mode(flushes_denormals: bool) -> FloatMode {
    let status: u64;
    // SAFETY: this only reads.
    unsafe { asm!("mrs {}, fpsr", out(reg) status, options(nostack)) };
    FloatMode(swap_control(if flushes_denormals { FLUSH_DENORMALS } else { 0 }), status)
}

pub fn restore_float_mode(FloatMode(control, status): FloatMode) {
    swap_control(control);
    // SAFETY: these are the caller's own exception flags.
    unsafe { asm!("msr fpsr, {}", in(reg) status, options(nostack)) };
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
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        ".cfi_def_cfa x29, 16",
        ".cfi_offset x29, -16",
        ".cfi_offset x30, -8",
        "mov sp, x2",
        "blr x1",
        "mov sp, x29",
        "ldp x29, x30, [sp], #16",
        ".cfi_def_cfa sp, 0",
        ".cfi_restore x29",
        ".cfi_restore x30",
        "ret",
        ".cfi_endproc",
    )
}
