//! Events: the state of a command, or one that the application completes.

use core::sync::atomic::{AtomicI32, Ordering::Acquire};

use super::context::Context;
use super::graph::NodeCell;
use super::object::{Handle, Ref, UserData, object};
use super::queue::Queue;
use crate::cl;
use crate::error::Result;

pub struct Event {
    owner: Owner,
    pub command_type: u32,
    pub is_profiled: bool,
    /// Falls from `CL_QUEUED` to `CL_COMPLETE` or an error. Only the graph changes it.
    pub(super) status: AtomicI32,
    pub(super) node: NodeCell,
}
object!(Event, InvalidEvent);

enum Owner {
    Queue(Ref<Queue>),
    User(Ref<Context>),
}

#[derive(Clone, Copy)]
pub struct Callback {
    /// The status at which it is due.
    pub trigger: i32,
    pub function: extern "C" fn(Handle<Event>, i32, UserData),
    pub data: UserData,
}

impl Event {
    pub fn for_command(queue: Ref<Queue>, command_type: u32) -> Result<Ref<Self>> {
        let (is_profiled, status) = (queue.is_profiled(), cl::QUEUED.into());
        Ref::new(Self {
            owner: Owner::Queue(queue),
            command_type,
            is_profiled,
            status,
            node: NodeCell::default(),
        })
    }

    pub fn for_user(context: Ref<Context>) -> Result<Ref<Self>> {
        Ref::new(Self {
            owner: Owner::User(context),
            command_type: cl::COMMAND_USER,
            is_profiled: false,
            status: cl::SUBMITTED.into(),
            node: NodeCell::default(),
        })
    }

    pub fn context(&self) -> &Ref<Context> {
        match &self.owner {
            Owner::Queue(queue) => &queue.context,
            Owner::User(context) => context,
        }
    }

    pub fn queue(&self) -> Option<&Ref<Queue>> {
        match &self.owner {
            Owner::Queue(queue) => Some(queue),
            Owner::User(_) => None,
        }
    }

    pub fn status(&self) -> i32 {
        self.status.load(Acquire)
    }

    /// Complete or failed.
    pub fn is_over(&self) -> bool {
        self.status() <= cl::COMPLETE
    }

    /// [`Self::has_failed`], for when the application is told the answer.
    pub fn tell_failure(&self) -> bool {
        let has_failed = self.has_failed();
        #[cfg(not(target_os = "none"))]
        if let Some(queue) = self.queue().filter(|_| has_failed) {
            queue.set_untold_failure(true, false);
        }
        has_failed
    }

    pub fn has_failed(&self) -> bool {
        self.status() < cl::COMPLETE
    }
}
