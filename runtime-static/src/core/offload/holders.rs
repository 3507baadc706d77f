//! Which memories hold the current contents of each part of a buffer.

use alloc::vec::Vec;
use core::ops::Range;

use clbake_format::driver::{Fault, Result};

/// A bit for the host, and one for each device with memory of its own.
pub type Set = u64;

pub const HOST: Set = 1;
/// The contents are lost.
pub const NOBODY: Set = 0;
/// The contents are undefined, so any copy will do.
pub const EVERYONE: Set = !0;

pub struct Holders {
    /// Where each run of bytes starts, and who holds it. Neighbours differ.
    changes: Vec<(usize, Set)>,
    /// Who holds the bytes before the first change.
    first: Set,
}

impl Holders {
    pub const fn new(first: Set) -> Self {
        Self { changes: Vec::new(), first }
    }

    /// How many changes lie at `offset` or before it, and who holds that byte.
    fn locate(&self, offset: usize) -> (usize, Set) {
        let count = self.changes.partition_point(|&(start, _)| start <= offset);
        (count, count.checked_sub(1).map_or(self.first, |last| self.changes[last].1))
    }

    /// The longest start of `range` that has one set of holders.
    pub fn first_run(&self, range: &Range<usize>) -> (Range<usize>, Set) {
        let (count, set) = self.locate(range.start);
        (range.start..self.changes.get(count).map_or(range.end, |&(start, _)| start.min(range.end)), set)
    }

    pub fn assign(&mut self, range: &Range<usize>, set: Set) -> Result {
        self.changes.try_reserve(2).map_err(|_| Fault::NoMemory)?;
        let (kept, before) = range.start.checked_sub(1).map_or((0, self.first), |last| self.locate(last));
        let (end, after) = self.locate(range.end);
        self.changes.drain(kept..end);
        for (start, new, old) in [(range.end, after, set), (range.start, set, before)] {
            if new != old {
                self.changes.insert(kept, (start, new));
            }
        }
        Ok(())
    }

    pub fn remove(&mut self, holder: Set) {
        self.first &= !holder;
        let mut previous = self.first;
        self.changes.retain_mut(|(_, set)| {
            *set &= !holder;
            core::mem::replace(&mut previous, *set) != *set
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_agree_with_a_set_for_each_byte() {
        let (mut holders, mut bytes, mut random) = (Holders::new(HOST), [HOST; 24], 1_usize);
        for step in 0..2000 {
            random = random.wrapping_mul(1_103_515_245).wrapping_add(12345);
            let (start, set) = ((random >> 8) % 24, (random >> 16) as Set % 4);
            let range = start..start + 1 + (random >> 20) % (24 - start);
            if step % 17 == 0 {
                holders.remove(2);
                bytes.iter_mut().for_each(|set| *set &= !2);
            }
            holders.assign(&range, set).unwrap();
            bytes[range].fill(set);
            for start in 0..24 {
                let same = bytes[start..].iter().take_while(|&&set| set == bytes[start]).count();
                assert_eq!(holders.first_run(&(start..24)), (start..start + same, bytes[start]));
            }
        }
    }
}
