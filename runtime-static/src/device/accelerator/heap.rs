//! Allocation of device memory, for drivers that leave it to the runtime.

use alloc::vec::Vec;
use core::ops::Range;

use clbake_format::driver::{ALIGN, Fault, Result};

/// First fit. The books are on the host, since the device's memory may be slow to reach.
#[derive(Default)]
pub struct Heap {
    pub range: Option<Range<u64>>,
    /// In rising order.
    taken: Vec<Range<u64>>,
}

impl Heap {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    pub fn allocate(&mut self, bytes: u64) -> Result<u64> {
        let range = self.range.clone().ok_or(Fault::Unsupported)?;
        // Address 0 is the null pointer.
        let starts = [range.start.max(1)].into_iter().chain(self.taken.iter().map(|block| block.end));
        let ends = self.taken.iter().map(|block| block.start).chain([range.end]);
        let fitted = |(index, (start, end)): (usize, (u64, u64))| {
            let start = start.checked_next_multiple_of(ALIGN)?;
            Some((index, start..start.checked_add(bytes.max(1)).filter(|&last| last <= end)?))
        };
        let (index, block) = starts.zip(ends).enumerate().find_map(fitted).ok_or(Fault::NoMemory)?;
        self.taken.try_reserve(1).map_err(|_| Fault::NoMemory)?;
        self.taken.insert(index, block.clone());
        Ok(block.start)
    }

    pub fn release(&mut self, address: u64) {
        if let Ok(index) = self.taken.binary_search_by_key(&address, |block| block.start) {
            self.taken.remove(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_aligned_never_null_and_reused() {
        let mut heap = Heap { range: Some(0..1000), ..Heap::default() };
        assert_eq!([1, 200, 300].map(|bytes| heap.allocate(bytes)), [Ok(128), Ok(256), Ok(512)]);
        assert_eq!([105, u64::MAX].map(|bytes| heap.allocate(bytes)), [Err(Fault::NoMemory); 2]);
        heap.release(128);
        heap.release(256);
        assert_eq!([384, 104].map(|bytes| heap.allocate(bytes)), [Ok(128), Ok(896)]);
    }
}
