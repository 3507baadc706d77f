//! Copies and fills, in units that threads can share.

use core::ops::Range;
use core::ptr;

use super::arch;
use crate::device::{PATTERN_BYTES, Source, Transfer};
use crate::os;

/// A multiple of every pattern's size.
const UNIT_BYTES: usize = 16 << 10;

pub fn units(transfer: &Transfer) -> usize {
    transfer.bytes().div_ceil(UNIT_BYTES)
}

/// One unit's time in picoseconds, at a cache's speed: sharing must pay even then.
pub fn unit_ps(transfer: &Transfer) -> u64 {
    let bytes = transfer.bytes().min(UNIT_BYTES);
    (bytes * 20 + bytes / transfer.extent[0].max(1) * 3000) as u64
}

/// Moves these units of the transfer, past the caches if `streaming`.
pub fn run(transfer: &Transfer, units: Range<usize>, streaming: bool) {
    let [row_bytes, rows, _] = transfer.extent;
    let start = units.start * UNIT_BYTES;
    let mut left = units.end.saturating_mul(UNIT_BYTES).min(transfer.bytes()) - start;
    let mut at = [start % row_bytes, start / row_bytes % rows, start / row_bytes / rows];
    let streaming = streaming && row_bytes >= 1024;
    while left > 0 {
        let bytes = left.min(row_bytes - at[0]);
        let to = transfer.to.address(at);
        // SAFETY: whoever made the transfer keeps both sides valid over its extent.
        unsafe {
            match &transfer.from {
                Source::Memory(from) => copy(to, from.address(at), bytes, streaming),
                Source::Pattern(pattern) => fill(to, pattern, bytes, streaming),
            }
        }
        left -= bytes;
        at = if at[1] + 1 < rows { [0, at[1] + 1, at[2]] } else { [0, 0, at[2] + 1] };
    }
    if streaming {
        arch::finish_streaming();
    }
}

/// How many bytes come before the first whole cache line, and how many are in whole lines.
fn split_at_lines(to: *mut u8, bytes: usize) -> (usize, usize) {
    let head = (to.addr().wrapping_neg() % PATTERN_BYTES).min(bytes);
    (head, (bytes - head) / PATTERN_BYTES * PATTERN_BYTES)
}

/// # Safety
/// Both sides are valid for `bytes`.
unsafe fn copy(to: *mut u8, from: *const u8, bytes: usize, streaming: bool) {
    // SAFETY: the three parts add up to `bytes`.
    unsafe {
        if !streaming || to.addr().abs_diff(from.addr()) < bytes {
            return ptr::copy(from, to, bytes);
        }
        let (head, body) = split_at_lines(to, bytes);
        ptr::copy(from, to, head);
        arch::stream(to.add(head), from.add(head), PATTERN_BYTES, body);
        ptr::copy(from.add(head + body), to.add(head + body), bytes - head - body);
    }
}

/// # Safety
/// `to` is valid for `bytes`.
unsafe fn fill(to: *mut u8, pattern: &[u8; PATTERN_BYTES], bytes: usize, streaming: bool) {
    if os::IS_BARE {
        // SAFETY: as the caller promises.
        return unsafe { repeat_line(to, pattern.as_ptr(), bytes) };
    }
    let twice = [*pattern; 2];
    let (head, body) = split_at_lines(to, bytes);
    let aligned = twice.as_flattened()[head..].as_ptr();
    // SAFETY: the three parts add up to `bytes`, and a whole pattern follows `aligned`.
    unsafe {
        ptr::copy_nonoverlapping(pattern.as_ptr(), to, head);
        if streaming {
            arch::stream(to.add(head), aligned, 0, body);
        } else if body >= 1024 && pattern[1..] == pattern[..PATTERN_BYTES - 1] {
            to.add(head).write_bytes(pattern[0], body);
        } else {
            repeat_line(to.add(head), aligned, body);
        }
        ptr::copy_nonoverlapping(aligned, to.add(head + body), bytes - head - body);
    }
}

/// Fills by copying from what is already filled, as the C library's copy knows the processor best.
///
/// # Safety
/// `to` is valid for `bytes`, and `line` for one line.
unsafe fn repeat_line(to: *mut u8, line: *const u8, bytes: usize) {
    /// Small enough to stay in the nearest cache.
    const BLOCK_BYTES: usize = 8 << 10;
    let mut done = bytes.min(PATTERN_BYTES);
    // SAFETY: each copy reads filled bytes, and writes the next ones up to `bytes`.
    unsafe {
        ptr::copy_nonoverlapping(line, to, done);
        while done < bytes {
            let next = done.min(BLOCK_BYTES).min(bytes - done);
            ptr::copy_nonoverlapping(to, to.add(done), next);
            done += next;
        }
    }
}
