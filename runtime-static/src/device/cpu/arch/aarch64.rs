//! AArch64.

use core::arch::{asm, naked_asm};

/// The control and status registers.
pub struct FloatMode(u64, u64);

/// Rounds to nearest, keeps denormals and masks traps. Returns what to restore.
pub fn enter_default_float_mode() -> FloatMode {
    let (control, status): (u64, u64);
    // SAFETY: 0 is the mode that compiled code assumes.
    unsafe {
        asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) status, options(nostack));
        if control != 0 {
            asm!("msr fpcr, xzr", options(nostack));
        }
    }
    FloatMode(control, status)
}

pub fn restore_float_mode(FloatMode(control, status): FloatMode) {
    // SAFETY: this is the caller's own mode, and the runtime does no floating-point arithmetic.
    unsafe {
        asm!("msr fpsr, {}", in(reg) status, options(nostack));
        if control != 0 {
            asm!("msr fpcr, {}", in(reg) control, options(nostack));
        }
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
