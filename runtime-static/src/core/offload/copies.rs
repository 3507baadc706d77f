//! A buffer's copies, and the transfers that bring one up to date.

use alloc::vec::Vec;
use core::ops::Range;

use clbake_format::driver::{Fault, Result};

use super::holders::{EVERYONE, HOST, Holders, Set};
use super::{Station, Use};
use crate::core::memory::Memory;
use crate::device::accelerator::{Block, Session};
use crate::sync::Turns;
use crate::{cl, os};

/// A thread holds one buffer's lock at a time, and never while it waits for a kernel.
pub struct Copies(Turns<State>);

struct State {
    holders: Holders,
    /// Each with its device's bit.
    blocks: Vec<(Set, Block)>,
}

impl Copies {
    pub fn new(flags: u64) -> Self {
        let is_filled = flags & (cl::MEM_USE_HOST_PTR | cl::MEM_COPY_HOST_PTR) != 0;
        let holders = Holders::new(if is_filled { HOST } else { EVERYONE });
        Self(Turns::new(State { holders, blocks: Vec::new() }))
    }

    /// Before the host's bytes go, since a device may be using them in place.
    pub fn release(&mut self) {
        self.0.get_mut().blocks.clear();
    }

    fn with<R>(&self, action: impl FnOnce(&mut State) -> R) -> R {
        self.0.with(|state| {
            while let Some(&(lost, _)) = state.blocks.iter().find(|(_, block)| block.session.is_over()) {
                state.remove(lost);
            }
            action(state)
        })
    }
}

impl State {
    fn block(&self, among: Set) -> Option<&Block> {
        self.blocks.iter().find(|(bit, _)| bit & among != 0).map(|(_, block)| block)
    }

    fn remove(&mut self, device: Set) {
        self.holders.remove(device);
        self.blocks.retain(|&(bit, _)| bit != device);
    }

    /// Makes the copy of `wanted` current, in the runs of `range` that `is_due` picks.
    fn update(&mut self, mut range: Range<usize>, wanted: Set, is_due: impl Fn(Set) -> bool) -> Result {
        while !range.is_empty() {
            let (run, set) = self.holders.first_run(&range);
            range.start = run.end;
            if set & wanted != 0 || !is_due(set) {
                continue;
            }
            if set & HOST == 0 {
                self.block(set).ok_or_else(tell_lost)?.download(run.clone())?;
                self.holders.assign(&run, set | HOST)?;
            }
            if wanted != HOST {
                self.block(wanted).ok_or(Fault::Lost)?.upload(run.clone())?;
                self.holders.assign(&run, set | HOST | wanted)?;
            }
        }
        Ok(())
    }
}

fn tell_lost() -> Fault {
    os::warn(
        b"clbake: a buffer's contents were lost when a device or its kernel failed\n  \
          help: write or fill the buffer before it is used again\n",
    );
    Fault::Failed
}

impl Use {
    pub(super) fn bring_home(&self) -> Result {
        self.bring_to(HOST)
    }

    /// A device must have its block.
    pub(super) fn bring_to(&self, holder: Set) -> Result {
        self.memory.copies.with(|state| state.update(self.range.clone(), holder, |_| true))
    }

    /// Brings the range to a device if the buffer has a block there.
    pub(super) fn refresh(&self, device: Set) -> Result {
        self.memory.copies.with(|state| {
            let is_there = state.block(device).is_some();
            state.update(self.range.clone(), device, |_| is_there)
        })
    }

    pub(super) fn give_to(&self, holders: Set) -> Result {
        self.memory.copies.with(|state| state.holders.assign(&self.range, holders))
    }

    /// Makes a device the only holder, unless it was lost meanwhile and its block is forgotten.
    pub(super) fn give_to_device(&self, device: Set) -> Result {
        self.memory.copies.with(|state| {
            let holders = state.block(device).map_or(0, |_| device);
            state.holders.assign(&self.range, holders)
        })
    }

    pub(super) fn is_only_on(&self, station: &Station) -> bool {
        self.memory
            .copies
            .with(|state| state.holders.first_run(&self.range) == (self.range.clone(), station.bit))
    }

    /// Where the range is on a device, and whether the buffer had no block there until now.
    pub(super) fn place(&self, device: Set, session: Session) -> Result<(u64, bool)> {
        let memory = &self.memory;
        memory.copies.with(|state| {
            let is_new = state.block(device).is_none();
            if is_new {
                state.blocks.try_reserve(1).map_err(|_| Fault::NoMemory)?;
                // SAFETY: the buffer drops its blocks before its bytes, and each use lies within it.
                state.blocks.push((device, unsafe { Block::new(session, memory.data, memory.bytes) }?));
            }
            Ok((state.block(device).ok_or(Fault::Lost)?.address + self.range.start as u64, is_new))
        })
    }
}

/// Frees a buffer's block on a device, once the host has all that only the device held.
pub fn evict(memory: &Memory, device: Set) -> Result {
    memory.copies.with(|state| {
        state.update(0..memory.bytes, HOST, |set| set & device != 0)?;
        state.remove(device);
        Ok(())
    })
}
