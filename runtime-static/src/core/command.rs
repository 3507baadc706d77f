//! Commands, from the first check of an enqueue to the end of their run.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::event::Event;
use super::graph::Edge;
use super::kernel::Kernel;
use super::memory::Memory;
use super::object::Ref;
use crate::device::{Effort, Work};
use crate::error::Result;
use crate::fallible::boxed;
use crate::os;
use crate::sync::{Domain, Locked};

/// Work, and all that must outlive it. Commands are reused with their vectors' capacity, so that a
/// warm enqueue allocates nothing.
#[derive(Default)]
pub struct Command {
    pub work: Work,
    pub wait_list: Vec<Ref<Event>>,
    pub memory: Vec<Ref<Memory>>,
    pub kernel: Option<Ref<Kernel>>,
    /// The argument block of a launch.
    pub arguments: Vec<u8>,
    #[cfg(feature = "drivers")]
    pub needs: super::offload::Needs,
    /// The application has an event for it, or waits for it.
    #[cfg(not(target_os = "none"))]
    pub is_watched: bool,
    pub(super) effort: Effort,
    /// The units that have run.
    pub(super) progress: usize,
    pub(super) edges: Vec<Edge>,
    next_spare: Option<Box<Self>>,
}

// SAFETY: the pointers in the work and the edges lead to memory that any thread may use.
unsafe impl Send for Command {}

static SPARE: Locked<Option<Box<Command>>> = Locked::new(Domain::Memory, None);

impl Command {
    pub fn new() -> Result<Box<Self>> {
        let reused = SPARE.with(|spare| {
            let mut first = spare.take()?;
            *spare = first.next_spare.take();
            Some(first)
        });
        reused.map_or_else(|| boxed(Self::default()), Ok)
    }

    /// Lets go of the command's objects, which may call their destructors.
    pub fn recycle(mut self: Box<Self>) {
        self.work = Work::Nothing;
        self.wait_list.clear();
        #[cfg(feature = "drivers")]
        self.needs.clear();
        self.memory.clear();
        self.kernel = None;
        self.arguments.clear();
        self.progress = 0;
        self.edges.clear();
        SPARE.with(|spare| {
            // A small heap must get back what a burst of commands took.
            self.next_spare = spare.take().filter(|_| !os::IS_BARE);
            *spare = Some(self);
        });
    }
}
