//! What any processor can do.

use crate::device::PATTERN_BYTES;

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
