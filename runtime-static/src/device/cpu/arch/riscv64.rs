//! RV64 with an FPU.

use core::arch::{asm, naked_asm};

pub use clbake_format::processor::RISCV64 as FEATURES;

/// `fcsr`.
pub struct FloatMode(usize);

/// Rounds to nearest. There are no traps, and no way to flush denormals. Returns what to restore.
pub fn enter_float_mode(_flushes_denormals: bool) -> FloatMode {
    let mode: usize;
    // SAFETY: 0 is the mode that compiled code assumes.
    unsafe { asm!("csrrw {}, fcsr, zero", out(reg) mode, options(nostack)) };
    FloatMode(mode)
}

pub fn restore_float_mode(FloatMode(mode): FloatMode) {
    // SAFETY: this is the caller's own mode, and the runtime does no floating-point arithmetic.
    unsafe { asm!("csrw fcsr, {}", in(reg) mode, options(nostack)) };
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
        "addi sp, sp, -16",
        "sd ra, 8(sp)",
        "sd s0, 0(sp)",
        "addi s0, sp, 16",
        ".cfi_def_cfa s0, 0",
        ".cfi_offset ra, -8",
        ".cfi_offset s0, -16",
        "mv sp, a2",
        "jalr a1",
        "addi sp, s0, -16",
        ".cfi_def_cfa sp, 16",
        "ld ra, 8(sp)",
        "ld s0, 0(sp)",
        "addi sp, sp, 16",
        ".cfi_def_cfa sp, 0",
        ".cfi_restore ra",
        ".cfi_restore s0",
        "ret",
        ".cfi_endproc",
    )
}
