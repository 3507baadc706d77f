//! What every `clEnqueue*` has in common: a queue, a wait list and an event to return.

use alloc::boxed::Box;

use super::pointer::{In, Out};
use crate::core::command::Command;
use crate::core::event::Event;
use crate::core::memory::{Access, Memory};
use crate::core::object::{Handle, Ref};
use crate::core::queue::Queue;
use crate::core::rect::Rect;
use crate::core::schedule;
use crate::error::{Error, Result, require};
use crate::fallible::TryGrow;

pub type WaitList = In<Handle<Event>>;

/// A command in the making.
pub struct Order {
    pub queue: Ref<Queue>,
    pub command: Box<Command>,
    pub blocking: bool,
    event: Out<Handle<Event>>,
}

impl Order {
    pub fn new(queue: Handle<Queue>, waits: u32, list: WaitList, event: Out<Handle<Event>>) -> Result<Self> {
        let (queue, mut command) = (queue.get()?, Command::new()?);
        for listed in list.list(waits).map_err(|_| Error::InvalidEventWaitList)? {
            let listed = listed.get().map_err(|_| Error::InvalidEventWaitList)?;
            require(*listed.context() == queue.context, Error::InvalidContext)?;
            command.wait_list.try_push(listed)?;
        }
        Ok(Self { queue, command, blocking: false, event })
    }

    /// Checks a memory object, and keeps it alive until the command is over.
    pub fn hold(&mut self, handle: Handle<Memory>) -> Result<Ref<Memory>> {
        let memory = handle.get()?;
        require(memory.context == self.queue.context, Error::InvalidContext)?;
        self.command.memory.try_push(memory.clone())?;
        Ok(memory)
    }

    /// Says what the command does with a box of bytes, for devices with memory of their own.
    #[cfg_attr(not(feature = "drivers"), expect(unused_variables))]
    pub fn note(&mut self, memory: &Ref<Memory>, rect: &Rect, access: Access) -> Result {
        #[cfg(feature = "drivers")]
        self.command.needs.add(memory, rect, access)?;
        Ok(())
    }

    #[cfg_attr(target_os = "none", expect(unused_mut))]
    pub fn submit(mut self, command_type: u32) -> Result {
        #[cfg(not(target_os = "none"))]
        {
            self.command.is_watched = self.blocking || !self.event.is_null();
        }
        let event = schedule::enqueue(self.queue, command_type, self.command, self.blocking)?;
        if self.blocking {
            let untold = event.queue().map_or(Ok(()), |queue| queue.take_untold_failure(true));
            let is_own_fault = cfg!(feature = "drivers") && event.status() == Error::OutOfResources as i32;
            require(!is_own_fault, Error::OutOfResources)?;
            require(!event.has_failed(), Error::ExecStatusErrorForEventsInWaitList).and(untold)?;
        }
        if !self.event.is_null() {
            self.event.set(event.into_handle());
        }
        Ok(())
    }
}
