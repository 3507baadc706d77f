//! Which commands wait for which, and which are ready to run.
//!
//! One lock guards the whole graph, and `&mut Graph` is the proof that it is held. The lists run
//! through the events themselves, so only the making of a command can fail for want of memory.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::{Cell, UnsafeCell};
use core::ops::Deref;
use core::ptr::NonNull;
use core::sync::atomic::Ordering::Release;

use super::command::Command;
use super::event::{Callback, Event};
use super::object::{Handle, Ref};
use super::queue::Queue;
use crate::error::{Error, Result};
use crate::fallible::TryGrow;
use crate::sync::{Domain, Locked};
use crate::{cl, os};

pub static GRAPH: Locked<Graph> = Locked::new(
    Domain::Schedule,
    Graph { first_ready: None, last_ready: None, running: None, last_waiter: 0, backlog_ps: 0 },
);

pub struct Graph {
    first_ready: Option<Link>,
    last_ready: Option<Link>,
    running: Option<Link>,
    last_waiter: Waiter,
    /// Work enqueued since anyone was last told to run it.
    pub backlog_ps: u64,
}

// SAFETY: the links lead to events, which any thread may use.
unsafe impl Send for Graph {}

/// Names one blocking call. 0 is nobody.
pub type Waiter = usize;

/// An event that is not over. A command's event holds itself alive until then, and a user event is
/// held by the wait lists of the commands that link to it.
#[derive(Clone, Copy, PartialEq)]
struct Link(NonNull<Event>);

impl Link {
    fn to(event: &Event) -> Self {
        Self(event.into())
    }
}

impl Deref for Link {
    type Target = Event;

    fn deref(&self) -> &Event {
        // SAFETY: `Graph::finish` removes every link to an event before it lets the event go.
        unsafe { self.0.as_ref() }
    }
}

/// One thing that a command waits for. It lives in the waiting command.
pub struct Edge {
    /// None once that is over.
    on: Option<Link>,
    waiting: Link,
    /// Failure spreads through wait lists, and not through a queue's order.
    spreads_failure: bool,
    /// Another edge on the same event.
    sibling: Option<NonNull<Edge>>,
}

/// A queue's commands that are not over.
#[derive(Default)]
pub struct Timeline {
    newest: Cell<Option<Link>>,
    barrier: Cell<Option<Link>>,
}

#[derive(Default)]
pub struct NodeCell(UnsafeCell<Node>);

#[derive(Default)]
struct Node {
    /// Absent while it runs.
    command: Option<Box<Command>>,
    itself: Option<Ref<Event>>,
    unfinished_edges: usize,
    dependants: Option<NonNull<Edge>>,
    /// Neighbours in the timeline.
    older: Option<Link>,
    newer: Option<Link>,
    /// In the ready list or the running list.
    next: Option<Link>,
    next_to_mark: Option<Link>,
    /// The latest blocking call that cannot return before this is over.
    wanted_by: Waiter,
    /// A blocking call names this very event.
    awaited: bool,
    /// Something in its wait list failed.
    doomed: bool,
    /// It waits for all that is older in its queue.
    follows_all: bool,
    callbacks: Vec<Callback>,
    /// Queued, submitted, started and ended.
    times_ns: [u64; 4],
}

/// A command that one thread has taken on.
pub struct Claim {
    pub event: Ref<Event>,
    pub command: Box<Command>,
    pub doomed: bool,
    pub is_wanted: bool,
    /// Other commands were ready too.
    pub leaves_work: bool,
    pub has_callbacks: bool,
}

/// What the end of an event leaves to do outside the lock.
#[derive(Default)]
pub struct Aftermath {
    /// The event's reference to itself.
    pub _released: Option<Ref<Event>>,
    pub has_callbacks: bool,
    pub was_awaited: bool,
    pub had_dependants: bool,
    /// How many wanted commands became ready.
    pub wanted_ready: usize,
}

/// Which ready commands a thread will take.
#[derive(Clone, Copy)]
pub enum Choice {
    Any,
    WantedBy(Waiter),
    /// Those with nothing to run.
    Instant,
    #[cfg(feature = "drivers")]
    On(&'static super::offload::Station),
}

impl Graph {
    fn node<'g>(&'g mut self, event: &Event) -> &'g mut Node {
        // SAFETY: `&mut self` stands for the lock and allows one node at a time. No event dies
        // under the lock, since no reference is dropped there.
        unsafe { &mut *event.node.0.get() }
    }

    fn set_status(&mut self, event: &Event, status: i32) {
        // A device may have timed the command itself.
        let is_timed = |graph: &mut Self| cfg!(feature = "drivers") && graph.node(event).times_ns[3] != 0;
        if event.is_profiled && !is_timed(self) {
            self.node(event).times_ns[(cl::QUEUED - status.max(cl::COMPLETE)) as usize] = os::now_ns();
        }
        event.status.store(status, Release);
    }

    /// Enters the command of a new event. On failure the command stays in `command`.
    pub fn add(&mut self, event: &Ref<Event>, queue: &Queue, command: &mut Option<Box<Command>>) -> Result {
        let (link, timeline) = (Link::to(event), &queue.timeline);
        if let Some(command) = command {
            self.collect_edges(link, queue, command)?;
        }
        let mut command = command.take();
        for edge in command.iter_mut().flat_map(|command| &mut command.edges) {
            if let Some(on) = edge.on {
                edge.sibling = self.node(&on).dependants;
                self.node(&on).dependants = Some(edge.into());
                self.node(event).unfinished_edges += 1;
            }
        }
        let older = timeline.newest.replace(Some(link));
        if let Some(older) = older {
            self.node(&older).newer = Some(link);
        }
        if event.command_type == cl::COMMAND_BARRIER {
            timeline.barrier.set(Some(link));
        }
        self.set_status(event, cl::QUEUED);
        let node = self.node(event);
        (node.command, node.itself, node.older) = (command, Some(event.clone()), older);
        if node.unfinished_edges == 0 {
            self.set_status(event, cl::SUBMITTED);
            self.push_ready(link);
        }
        Ok(())
    }

    fn collect_edges(&mut self, waiting: Link, queue: &Queue, command: &mut Command) -> Result {
        let mut add = |on, spreads_failure| {
            command.edges.try_push(Edge { on: Some(on), waiting, spreads_failure, sibling: None })
        };
        for listed in &command.wait_list {
            self.node(&waiting).doomed |= listed.has_failed();
            if !listed.is_over() {
                add(Link::to(listed), true)?;
            }
        }
        let is_fence = matches!(waiting.command_type, cl::COMMAND_MARKER | cl::COMMAND_BARRIER);
        if !queue.is_in_order() && (!is_fence || !command.wait_list.is_empty()) {
            return queue.timeline.barrier.get().map_or(Ok(()), |barrier| add(barrier, false));
        }
        self.node(&waiting).follows_all = true;
        let mut older = queue.timeline.newest.get();
        while let Some(earlier) = older {
            add(earlier, false)?;
            let node = self.node(&earlier);
            older = node.older.filter(|_| !node.follows_all);
        }
        Ok(())
    }

    /// The newest command of a queue that is not over, and whether all the others end before it.
    pub fn newest(&mut self, queue: &Queue) -> Option<(Ref<Event>, bool)> {
        let node = self.node(&*queue.timeline.newest.get()?);
        Some((node.itself.clone()?, node.follows_all))
    }

    fn is_instant(&mut self, event: &Event) -> bool {
        let node = self.node(event);
        node.doomed || node.command.as_ref().is_none_or(|command| command.effort.units == 0)
    }

    /// Instant commands go first, where [`Choice::Instant`] finds them.
    fn push_ready(&mut self, link: Link) {
        let is_instant = self.is_instant(&link);
        match self.last_ready {
            Some(last) if !is_instant => {
                self.node(&link).next = None;
                self.node(&last).next = Some(link);
                self.last_ready = Some(link);
            }
            _ => self.push_ready_first(link),
        }
    }

    fn push_ready_first(&mut self, link: Link) {
        self.node(&link).next = self.first_ready.replace(link);
        self.last_ready.get_or_insert(link);
    }

    pub fn has_ready(&self) -> bool {
        self.first_ready.is_some()
    }

    /// Moves a ready command to the running list.
    pub fn claim(&mut self, choice: Choice) -> Option<Claim> {
        let (mut previous, mut link) = (None, self.first_ready?);
        match choice {
            Choice::Any => {}
            Choice::Instant => self.is_instant(&link).then_some(())?,
            Choice::WantedBy(waiter) => {
                while self.node(&link).wanted_by != waiter {
                    (previous, link) = (Some(link), self.node(&link).next?);
                }
            }
            #[cfg(feature = "drivers")]
            Choice::On(station) => {
                let is_there =
                    |queue: &Ref<Queue>| queue.device.station.is_some_and(|own| core::ptr::eq(own, station));
                while !link.queue().is_some_and(is_there) {
                    (previous, link) = (Some(link), self.node(&link).next?);
                }
            }
        }
        let running = self.running.replace(link);
        let next = core::mem::replace(&mut self.node(&link).next, running);
        match previous {
            Some(previous) => self.node(&previous).next = next,
            None => self.first_ready = next,
        }
        if next.is_none() {
            self.last_ready = previous;
        }
        if link.status() != cl::RUNNING {
            self.set_status(&link, cl::RUNNING);
        }
        let leaves_work = self.has_ready();
        let node = self.node(&link);
        Some(Claim {
            leaves_work,
            event: node.itself.clone()?,
            command: node.command.take()?,
            doomed: node.doomed,
            is_wanted: node.wanted_by != 0,
            has_callbacks: !node.callbacks.is_empty(),
        })
    }

    fn stop_running(&mut self, link: Link) {
        let next = self.node(&link).next;
        if self.running == Some(link) {
            self.running = next;
        } else if let Some(previous) = self.find_running(|_, node| node.next == Some(link)) {
            self.node(&previous).next = next;
        }
    }

    fn find_running(&mut self, fits: impl Fn(&Event, &Node) -> bool) -> Option<Link> {
        let mut link = self.running?;
        while !fits(&link, self.node(&link)) {
            link = self.node(&link).next?;
        }
        Some(link)
    }

    /// Makes a partly run command ready again.
    pub fn put_back(&mut self, event: &Event, command: Box<Command>) {
        self.stop_running(Link::to(event));
        self.node(event).command = Some(command);
        self.push_ready_first(Link::to(event));
    }

    /// Ends a running command or a user event, unless it is over.
    pub fn finish(&mut self, event: &Event, status: i32) -> Result<Aftermath> {
        if event.is_over() {
            return Err(Error::InvalidOperation);
        }
        if let Some(queue) = event.queue() {
            self.stop_running(Link::to(event));
            self.leave_timeline(event, &queue.timeline);
        }
        self.set_status(event, status);
        let node = self.node(event);
        let mut aftermath = Aftermath {
            _released: node.itself.take(),
            has_callbacks: !node.callbacks.is_empty(),
            was_awaited: node.awaited,
            had_dependants: node.dependants.is_some(),
            wanted_ready: 0,
        };
        let mut dependants = node.dependants.take();
        while let Some(mut edge) = dependants {
            // SAFETY: a command keeps its edges in place until it has run, which is after this.
            let edge = unsafe { edge.as_mut() };
            (edge.on, dependants) = (None, edge.sibling);
            let node = self.node(&edge.waiting);
            node.doomed |= edge.spreads_failure && status < cl::COMPLETE;
            node.unfinished_edges -= 1;
            if node.unfinished_edges == 0 {
                aftermath.wanted_ready += usize::from(node.wanted_by != 0);
                self.set_status(&edge.waiting, cl::SUBMITTED);
                self.push_ready(edge.waiting);
            }
        }
        Ok(aftermath)
    }

    fn leave_timeline(&mut self, event: &Event, timeline: &Timeline) {
        let Node { older, newer, .. } = *self.node(event);
        if let Some(older) = older {
            self.node(&older).newer = newer;
        }
        match newer {
            Some(newer) => self.node(&newer).older = older,
            None => timeline.newest.set(older),
        }
        if timeline.barrier.get() == Some(Link::to(event)) {
            timeline.barrier.set(None);
        }
    }

    /// Starts a blocking call, and marks all that it cannot return without.
    pub fn want(&mut self, events: &[Ref<Event>]) -> Waiter {
        self.last_waiter = self.last_waiter.checked_add(1).unwrap_or(1);
        self.backlog_ps = 0;
        let mut unvisited = None;
        for event in events.iter().filter(|event| !event.is_over()) {
            self.node(event).awaited = true;
            self.mark(Link::to(event), &mut unvisited);
        }
        while let Some(link) = unvisited {
            unvisited = self.node(&link).next_to_mark;
            let mut index = 0;
            while let Some(&Edge { on, .. }) =
                self.node(&link).command.as_ref().and_then(|command| command.edges.get(index))
            {
                on.inspect(|&on| self.mark(on, &mut unvisited));
                index += 1;
            }
        }
        self.last_waiter
    }

    fn mark(&mut self, link: Link, unvisited: &mut Option<Link>) {
        let waiter = self.last_waiter;
        let node = self.node(&link);
        if node.wanted_by != waiter {
            (node.wanted_by, node.next_to_mark) = (waiter, unvisited.replace(link));
        }
    }

    /// Whether the event with this handle is running, for this waiter.
    pub fn is_running_for(&mut self, handle: usize, waiter: Waiter) -> bool {
        self.find_running(|event, node| node.wanted_by == waiter && Handle::of(event).address() == handle)
            .is_some()
    }

    #[cfg(not(target_os = "none"))]
    pub fn any_running(&mut self) -> Option<Ref<Event>> {
        let link = self.running?;
        self.node(&link).itself.clone()
    }

    pub fn add_callback(&mut self, event: &Event, callback: Callback) -> Result {
        self.node(event).callbacks.try_push(callback)
    }

    /// Removes the due callback of the earliest stage.
    pub fn take_due_callback(&mut self, event: &Event) -> Option<Callback> {
        let callbacks = &mut self.node(event).callbacks;
        let (index, earliest) = callbacks.iter().enumerate().min_by_key(|(_, callback)| -callback.trigger)?;
        (earliest.trigger >= event.status()).then(|| callbacks.remove(index))
    }

    #[cfg(feature = "drivers")]
    pub fn set_run_times(&mut self, event: &Event, start_ns: u64, end_ns: u64) {
        self.node(event).times_ns[2..].copy_from_slice(&[start_ns, end_ns]);
    }

    pub fn times_ns(&mut self, event: &Event) -> [u64; 4] {
        self.node(event).times_ns
    }
}
