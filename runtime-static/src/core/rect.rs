//! Boxes of bytes within a linear range, as rectangle and image transfers name them.

use crate::device::Window;
use crate::error::{Error, Result, require};

/// A box whose last byte's offset is known not to overflow.
#[derive(Clone, Copy)]
pub struct Rect {
    pub offset: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    /// Bytes in a row, rows in a slice, and slices; none is 0.
    pub extent: [usize; 3],
    /// The offset just past the last byte.
    pub end: usize,
}

impl Rect {
    /// A pitch of 0 means no gaps.
    pub fn new(origin: [usize; 3], extent: [usize; 3], row_pitch: usize, slice_pitch: usize) -> Result<Self> {
        let checked = || {
            let row_pitch = if row_pitch == 0 { extent[0] } else { row_pitch };
            let slice_bytes = row_pitch.checked_mul(extent[1])?;
            let slice_pitch = if slice_pitch == 0 { slice_bytes } else { slice_pitch };
            let offset_of = |[byte, row, slice]: [usize; 3]| {
                byte.checked_add(row.checked_mul(row_pitch)?)?.checked_add(slice.checked_mul(slice_pitch)?)
            };
            let offset = offset_of(origin)?;
            let end = offset.checked_add(offset_of([extent[0], extent[1] - 1, extent[2] - 1])?)?;
            let fits = row_pitch >= extent[0] && slice_pitch >= slice_bytes;
            fits.then_some(Self { offset, row_pitch, slice_pitch, extent, end })
        };
        require(!extent.contains(&0), Error::InvalidValue)?;
        checked().ok_or(Error::InvalidValue)
    }

    pub fn linear(offset: usize, bytes: usize) -> Result<Self> {
        Self::new([offset, 0, 0], [bytes, 1, 1], 0, 0)
    }

    pub fn window(&self, base: *mut u8) -> Window {
        Window {
            start: base.wrapping_add(self.offset),
            row_pitch: self.row_pitch,
            slice_pitch: self.slice_pitch,
        }
    }
}

/// Whether two boxes of one extent have a byte in common.
pub fn overlap(first: Window, second: Window, [row_bytes, rows, slices]: [usize; 3]) -> bool {
    let last = [row_bytes, rows - 1, slices - 1];
    if first.address(last) <= second.start || second.address(last) <= first.start {
        return false;
    }
    // The rows of each are in rising order, so walk both as in a merge.
    let row = |window: Window, index: usize| window.address([0, index % rows, index / rows]).addr();
    let (mut in_first, mut in_second) = (0, 0);
    while in_first.max(in_second) < rows * slices {
        let (from_first, from_second) = (row(first, in_first), row(second, in_second));
        if from_first.abs_diff(from_second) < row_bytes {
            return true;
        }
        *(if from_first < from_second { &mut in_first } else { &mut in_second }) += 1;
    }
    false
}
