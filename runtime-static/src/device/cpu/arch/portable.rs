//! What any processor can do.

use crate::device::PATTERN_BYTES;

/// With no way to ask, only variants that need nothing can run.
pub fn has_feature(_name: &str) -> bool {
    false
}

/// Copies lines of [`PATTERN_BYTES`], moving `from` on by `step` after each.
///
/// # Safety
/// `bytes` is whole lines, and both sides are valid and apart.
pub unsafe fn stream(to: *mut u8, from: *const u8, step: usize, bytes: usize) {
    for line in 0..bytes / PATTERN_BYTES {
        // SAFETY: as the caller promises.
        unsafe {
            to.add(line * PATTERN_BYTES).copy_from_nonoverlapping(from.add(line * step), PATTERN_BYTES)
        };
    }
}

pub fn finish_streaming() {}

/// Kernels run with the caller's stack and floating-point mode.
#[cfg(not(target_arch = "aarch64"))]
pub mod plain_calls {
    pub struct FloatMode;

    pub fn enter_float_mode(_flushes_denormals: bool) -> FloatMode {
        FloatMode
    }

    pub fn restore_float_mode(_: FloatMode) {}

    /// # Safety
    /// `function` takes `argument`.
    pub unsafe fn call_on_stack(argument: *mut u8, function: unsafe extern "C" fn(*mut u8), _top: *mut u8) {
        // SAFETY: as the caller promises.
        unsafe { function(argument) }
    }
}
