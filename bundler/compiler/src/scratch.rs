//! Lays out a kernel's part of the launcher's scratch memory.

use clbake_format::abi::SCRATCH_ALIGN;

#[derive(Clone, Copy, Default)]
pub struct Scratch {
    end: u64,
}

impl Scratch {
    /// The offset of `bytes` fresh bytes.
    pub fn reserve(&mut self, bytes: u64, align: u32) -> u64 {
        let start = self.end.next_multiple_of(align.into());
        self.end = start.saturating_add(bytes);
        start
    }

    /// Room for a value of each work-item. Such arrays start in different sets of the cache.
    pub fn reserve_per_item(&mut self, bytes: u64, seats: u32) -> u64 {
        const CACHE_LINE: u32 = 64;
        let lines = bytes.saturating_mul(seats.into()).div_ceil(CACHE_LINE.into());
        let padded = if seats > 1 { (lines | 1).saturating_mul(CACHE_LINE.into()) } else { bytes };
        self.reserve(
            padded,
            bytes.next_power_of_two().min(CACHE_LINE.into()).max(if seats > 1 {
                CACHE_LINE.into()
            } else {
                1
            }) as u32,
        )
    }

    pub fn end(self) -> u64 {
        self.end
    }

    pub fn bytes(self) -> u64 {
        self.end.next_multiple_of(SCRATCH_ALIGN as u64)
    }
}
