//! Commands in a context where some device has memory of its own.
//!
//! Every buffer has a copy on the host, and one on each device that has used it. Transfers and CPU
//! kernels work on the host's. Bytes move only when a command needs them where they are stale.

mod copies;
mod holders;
mod launch;
mod room;
mod station;

use alloc::vec::Vec;
use core::ops::Range;

use clbake_format::driver::{self, Fault};

pub use self::copies::Copies;
use self::holders::{EVERYONE, HOST};
pub use self::launch::{Entry, Launch, store_word};
use self::room::Room;
pub use self::station::{Attachment, Station, hand_over};
use super::command::Command;
use super::event::Event;
use super::memory::{Access, Memory};
use super::object::Ref;
use super::queue::Queue;
use super::rect::Rect;
use crate::device::{Effort, Work};
use crate::error::{Error, Result};
use crate::fallible::TryGrow;

/// What a command needs of its buffers, and what it asks of a driver.
#[derive(Default)]
pub struct Needs {
    uses: Vec<Use>,
    pub task: Task,
}

#[derive(Default)]
pub enum Task {
    /// Brings the buffers to the host, where the command's work is done.
    #[default]
    OnHost,
    /// Likewise, unless the device can copy its first use to its second.
    Copy,
    /// Brings them to the queue's device.
    Migrate,
    /// Their contents no longer matter.
    Discard,
    Launch(Launch),
}

struct Use {
    /// An object that is part of no other.
    memory: Ref<Memory>,
    range: Range<usize>,
    access: Access,
    /// Where a launch's block takes its address.
    slot: usize,
}

impl Needs {
    /// Notes a use of a box within `memory`, if its context has several memories.
    pub fn add(&mut self, memory: &Ref<Memory>, rect: &Rect, access: Access) -> Result {
        let has_gaps = rect.extent.iter().product::<usize>() != rect.end - rect.offset;
        let access = if has_gaps && access == Access::Replace { Access::Update } else { access };
        if has_gaps && matches!(self.task, Task::Copy) {
            self.task = Task::OnHost;
        }
        self.add_range(memory, rect.offset..rect.end, access, 0)
    }

    pub fn add_whole(&mut self, memory: &Ref<Memory>, access: Access, slot: usize) -> Result {
        self.add_range(memory, 0..memory.bytes, access, slot)
    }

    fn add_range(
        &mut self,
        mut memory: &Ref<Memory>,
        mut range: Range<usize>,
        access: Access,
        slot: usize,
    ) -> Result {
        if memory.context.attachments.is_empty() {
            return Ok(());
        }
        while let Some((parent, offset)) = memory.parent() {
            (memory, range) = (parent, range.start + offset..range.end + offset);
        }
        self.uses.try_push(Use { memory: memory.clone(), range, access, slot })
    }

    pub fn is_empty(&self) -> bool {
        self.uses.is_empty() && !matches!(self.task, Task::Launch(_))
    }

    /// A command with needs is never instant, as it may have to wait for a device.
    pub fn raise(&self, effort: Effort) -> Effort {
        match &self.task {
            Task::Launch(launch) => Effort { units: 1, unit_ps: launch.expected_ps() },
            _ if self.is_empty() => effort,
            _ => Effort { units: effort.units.max(1), ..effort },
        }
    }

    pub fn clear(&mut self) {
        self.uses.clear();
        self.task = Task::OnHost;
    }
}

/// Meets a command's needs. What is left of its work can then run on the host.
pub fn prepare(event: &Event, queue: &Queue, command: &mut Command) -> Result {
    meet(event, queue, command).map_err(|fault| match fault {
        Fault::NoMemory => Error::MemObjectAllocationFailure,
        _ => Error::OutOfResources,
    })
}

/// Sends what a transfer wrote on to the queue's device, if the buffer is there, so that the next
/// kernel need not wait for it.
pub fn forward(queue: &Queue, command: &Command) {
    let (Some(station), Work::Transfer(_)) = (queue.device.station, &command.work) else { return };
    for used in command.needs.uses.iter().filter(|used| used.access != Access::Read) {
        // The host has the bytes, and a launch will try again.
        _ = used.refresh(station.bit);
    }
}

fn meet(event: &Event, queue: &Queue, command: &mut Command) -> driver::Result {
    queue.context.attachments.iter().try_for_each(Attachment::require_own)?;
    let Command { needs: Needs { uses, task, .. }, arguments, memory: held, work, .. } = command;
    match (&*task, queue.device.station) {
        (Task::Launch(launch), Some(station)) => {
            return Room::enter(station, uses, held, |room| launch.run(room, arguments, event));
        }
        (Task::Migrate, Some(station)) => {
            return Room::enter(station, uses, held, |room| room.fill(|_| Ok(())));
        }
        (Task::Discard, _) => return uses.iter().try_for_each(|used| used.give_to(EVERYONE)),
        (Task::Copy, Some(station)) if uses[0].is_only_on(station) => {
            match Room::enter(station, uses, held, Room::copy) {
                Err(Fault::Unsupported | Fault::NoMemory) => {}
                copied => return copied.map(|()| *work = Default::default()),
            }
        }
        _ => {}
    }
    uses.iter().filter(|used| used.access != Access::Replace).try_for_each(Use::bring_home)?;
    uses.iter().filter(|used| used.access != Access::Read).try_for_each(|used| used.give_to(HOST))
}
