//! Who runs a command, and when.
//!
//! A thread that waits runs what it waits for. Workers are summoned only for commands that are
//! flushed, that add up to enough work, or that a waiting thread leaves behind.

use alloc::boxed::Box;
use core::slice;

use super::command::Command;
use super::event::{Callback, Event};
use super::graph::{Aftermath, Choice, Claim, GRAPH, Graph};
use super::object::Ref;
#[cfg(feature = "drivers")]
use super::offload;
use super::queue::Queue;
use crate::cl;
use crate::device::cpu::{pool, team};
use crate::device::{Driver, Runner, Ticket, Work};
use crate::error::{Error, Result};
use crate::sync::{CacheLine, Signal};

/// Less work than this is done sooner by whoever waits for it than by a worker woken for it.
const WORTH_A_WORKER_PS: u64 = 20_000_000;
/// Less work than this costs more to hand to another core than to do.
const WORTH_HANDING_OVER_PS: u64 = 1_000_000;
/// What such a command counts for, so that a stream of them cannot pile up for ever.
const TRIFLE_PS: u64 = 10_000;

/// Raised when a waiting thread has something to look at.
static PROGRESS: CacheLine<Signal> = CacheLine(Signal::new());

#[cfg(not(target_os = "none"))]
pub fn start() {
    pool::set_duty(serve);
}

/// Queues a command. With `blocking`, returns when it is over.
pub fn enqueue(
    queue: Ref<Queue>,
    kind: u32,
    mut command: Box<Command>,
    blocking: bool,
) -> Result<Ref<Event>> {
    command.effort = queue.device.driver.size_up(&command.work);
    #[cfg(feature = "drivers")]
    {
        command.effort = command.needs.raise(command.effort);
    }
    let (effort, mut command) = (command.effort, Some(command));
    let weight_ps = if effort.total_ps() < WORTH_HANDING_OVER_PS { TRIFLE_PS } else { effort.total_ps() };
    let event = Event::for_command(queue, kind)?;
    let queue = event.queue().ok_or(Error::InvalidCommandQueue)?;
    let (instant, is_due) = GRAPH.with(|graph| {
        graph.add(&event, queue, &mut command)?;
        graph.backlog_ps = graph.backlog_ps.saturating_add(weight_ps);
        let is_instant = effort.units == 0 && event.status() == cl::SUBMITTED;
        let instant = is_instant.then(|| graph.claim(Choice::Instant)).flatten();
        Ok::<_, Error>((instant, !blocking && graph.backlog_ps >= WORTH_A_WORKER_PS && graph.has_ready()))
    })?;
    // Another thread may have queued behind an instant command in the meantime.
    if (instant.is_some() && drain(instant, &mut Runner::for_application(), &|| None).released_more) || is_due
    {
        flush();
    }
    if blocking {
        wait(slice::from_ref(&event));
    }
    Ok(event)
}

/// Does work that belongs to no queue.
pub fn run_at_once(driver: &dyn Driver, work: &Work) -> Result {
    let ticket = Ticket { id: 0, units: 0..driver.size_up(work).units, shared: &PROGRESS.0 };
    driver.run(work, ticket, &mut Runner::for_application())
}

/// Sees to it that every ready command runs with no further call.
pub fn flush() {
    let has_ready = GRAPH.with(|graph| {
        graph.backlog_ps = 0;
        graph.has_ready()
    });
    pool::note_host_cpu();
    if has_ready && pool::summon().is_err() {
        // No thread can be started, as in some sandboxes.
        let any = GRAPH.with(|graph| graph.claim(Choice::Any));
        drain(any, &mut Runner::for_application(), &|| Some(Choice::Any));
    }
}

/// Returns when every command now in the queue is over.
pub fn finish(queue: &Ref<Queue>) -> Result {
    match GRAPH.with(|graph| graph.newest(queue)) {
        Some((newest, true)) => wait(&[newest]),
        Some((_, false)) => drop(enqueue(queue.clone(), cl::COMMAND_MARKER, Command::new()?, true)?),
        None => {}
    }
    Ok(())
}

/// Returns when the events are over, and meanwhile works on what they need.
pub fn wait(mut events: &[Ref<Event>]) {
    if events.iter().all(|event| event.is_over()) {
        return;
    }
    pool::attend();
    let mut runner = Runner::for_application();
    let mut waiter = 0;
    let mut leaves_work = false;
    loop {
        let seen = PROGRESS.0.count();
        let Some(first_pending) = events.iter().position(|event| !event.is_over()) else { break };
        events = &events[first_pending..];
        let (claim, ticket) = GRAPH.with(|graph| {
            if waiter == 0 {
                waiter = graph.want(events);
            }
            let claim = claim(graph, Choice::WantedBy(waiter));
            leaves_work = graph.has_ready();
            (claim, team::shared_ticket().filter(|&id| graph.is_running_for(id, waiter)))
        });
        if claim.is_some() {
            // While this thread waits for a device, the stand-in may have its core.
            let idles = cfg!(feature = "drivers") && claim.as_ref().is_some_and(is_for_driver);
            if idles {
                pool::stop_attending();
            }
            leaves_work = drain(claim, &mut runner, &|| Some(Choice::WantedBy(waiter))).leaves_work;
            if idles {
                pool::attend();
            }
        } else if events[0].is_over() {
            // It may have ended before it was marked, and then nothing was raised.
            continue;
        } else if ticket.is_none() || !team::help(&mut runner, ticket) {
            if leaves_work {
                flush();
            }
            if !PROGRESS.0.spin(seen, pool::spin_deadline()) {
                pool::stop_attending();
                PROGRESS.0.sleep(seen);
                pool::attend();
            }
        }
    }
    pool::stop_attending();
    if leaves_work {
        flush();
    }
}

/// Runs at most `budget` units of ready commands, and says whether any command is still ready.
pub fn poll(mut budget: usize) -> bool {
    let mut runner = Runner::for_application();
    while budget > 0
        && let Some(mut claim) = GRAPH.with(|graph| graph.claim(Choice::Any))
    {
        let units = claim.command.effort.units - claim.command.progress;
        if units <= budget || claim.doomed {
            drain(Some(claim), &mut runner, &|| None);
        } else if let Err(error) = run(&mut claim, budget, &mut runner) {
            claim.command.recycle();
            _ = conclude(&claim.event, error as i32);
        } else {
            GRAPH.with(|graph| graph.put_back(&claim.event, claim.command));
            PROGRESS.0.raise();
        }
        budget = budget.saturating_sub(units.max(1));
    }
    flush();
    GRAPH.with(|graph| graph.has_ready())
}

/// Ends an event that is not being run, as `clSetUserEventStatus` does.
pub fn conclude(event: &Ref<Event>, status: i32) -> Result {
    let aftermath = GRAPH.with(|graph| graph.finish(event, status))?;
    settle(event, aftermath);
    let instant = GRAPH.with(|graph| graph.claim(Choice::Instant));
    drain(instant, &mut Runner::for_application(), &|| Some(Choice::Instant));
    flush();
    Ok(())
}

/// The application is unlikely to wait for an event that it gives a callback, so this flushes.
pub fn add_callback(event: &Ref<Event>, callback: Callback) -> Result {
    GRAPH.with(|graph| graph.add_callback(event, callback))?;
    flush();
    call_back(event);
    Ok(())
}

/// When a complete event was queued, submitted, started and ended.
pub fn times_ns(event: &Event) -> [u64; 4] {
    GRAPH.with(|graph| graph.times_ns(event))
}

/// The duty of a summoned worker.
pub fn serve(runner: &mut Runner) {
    let worker = runner.index();
    let first = GRAPH.with(|graph| claim(graph, Choice::Any));
    if drain(first, runner, &|| pool::is_on_duty(worker).then_some(Choice::Any)).leaves_work {
        _ = pool::summon();
    }
}

/// The duty of a device's own thread.
#[cfg(feature = "drivers")]
pub(super) fn serve_from(first: Claim, runner: &mut Runner, choose: &dyn Fn() -> Option<Choice>) {
    if drain(Some(first), runner, choose).leaves_work {
        flush();
    }
}

fn is_for_driver(claim: &Claim) -> bool {
    claim.event.queue().is_some_and(|queue| !queue.device.info.driver.is_empty())
}

fn claim(graph: &mut Graph, choice: Choice) -> Option<Claim> {
    let claim = graph.claim(choice)?;
    if !claim.leaves_work {
        pool::dismiss();
    }
    Some(claim)
}

#[derive(Default)]
struct Drained {
    /// Some command is ready.
    leaves_work: bool,
    /// The last command made others ready.
    released_more: bool,
}

/// Runs a command, then others for as long as `choose` allows and there are any.
fn drain(mut next: Option<Claim>, runner: &mut Runner, choose: &dyn Fn() -> Option<Choice>) -> Drained {
    let mut drained = Drained::default();
    while let Some(mut current) = next.take() {
        let claim_next = |graph: &mut Graph| choose().and_then(|choice| claim(graph, choice));
        #[cfg(feature = "drivers")]
        if runner.is_worker() && is_for_driver(&current) {
            let Some(kept) = offload::hand_over(current) else {
                (next, drained.leaves_work) = GRAPH.with(|graph| (claim_next(graph), graph.has_ready()));
                continue;
            };
            current = kept;
        }
        let is_long = current.command.effort.total_ps() >= WORTH_A_WORKER_PS
            || (cfg!(feature = "drivers") && is_for_driver(&current));
        if current.leaves_work && (is_long || current.has_callbacks) {
            _ = pool::summon();
        }
        let status =
            run(&mut current, usize::MAX, runner).map_or_else(|error| error as i32, |()| cl::COMPLETE);
        #[cfg(not(target_os = "none"))]
        if let Some(queue) = current.event.queue().filter(|_| status < 0 && !current.doomed) {
            queue.set_untold_failure(current.command.is_watched, true);
        }
        // First, so that the application's next release of a buffer is the last.
        current.command.recycle();
        let aftermath = GRAPH.with(|graph| {
            let had_ready = graph.has_ready();
            let mut aftermath = graph.finish(&current.event, status).unwrap_or_default();
            // A callback may block, so no command is held while one runs.
            if !aftermath.has_callbacks {
                next = claim_next(graph);
            }
            // Nobody need wake for a command that has just become ready and is taken already.
            if !had_ready && aftermath.wanted_ready > 0 && next.as_ref().is_some_and(|next| next.is_wanted) {
                aftermath.wanted_ready -= 1;
            }
            drained = Drained { leaves_work: graph.has_ready(), released_more: aftermath.had_dependants };
            aftermath
        });
        let has_callbacks = aftermath.has_callbacks;
        if has_callbacks && drained.leaves_work {
            _ = pool::summon();
        }
        settle(&current.event, aftermath);
        if has_callbacks {
            next = GRAPH.with(claim_next);
        }
    }
    drained
}

/// Runs up to `limit` more units of a command.
fn run(claim: &mut Claim, limit: usize, runner: &mut Runner) -> Result {
    let Claim { event, command, .. } = claim;
    if claim.doomed {
        return Err(Error::ExecStatusErrorForEventsInWaitList);
    }
    if claim.has_callbacks {
        call_back(event);
    }
    #[cfg(feature = "drivers")]
    if let Some(queue) = event.queue().filter(|_| command.progress == 0 && !command.needs.is_empty()) {
        offload::prepare(event, queue, command)?;
    }
    let units = command.progress..command.effort.units.min(command.progress.saturating_add(limit));
    command.progress = units.end;
    let ticket = Ticket { id: event.handle().address(), units, shared: &PROGRESS.0 };
    let Some(queue) = event.queue() else { return Ok(()) };
    queue.device.driver.run(&command.work, ticket, runner)?;
    #[cfg(feature = "drivers")]
    if command.progress == command.effort.units {
        offload::forward(queue, command);
    }
    Ok(())
}

fn settle(event: &Ref<Event>, aftermath: Aftermath) {
    if aftermath.was_awaited || aftermath.wanted_ready > 0 {
        PROGRESS.0.raise();
    }
    if aftermath.has_callbacks {
        call_back(event);
    }
}

fn call_back(event: &Ref<Event>) {
    while let Some(callback) = GRAPH.with(|graph| graph.take_due_callback(event)) {
        let status = if event.tell_failure() { event.status() } else { callback.trigger };
        (callback.function)(event.handle(), status, callback.data);
    }
}

/// The threads that were running commands are not in the child, so those commands fail there.
#[cfg(not(target_os = "none"))]
pub fn reset_after_fork() {
    pool::reset_after_fork();
    PROGRESS.0.reset_after_fork();
    while let Some(event) = GRAPH.with(Graph::any_running) {
        // Dropping the event could call destructors, and this is inside `fork`.
        core::mem::forget(GRAPH.with(|graph| graph.finish(&event, Error::OutOfResources as i32)));
    }
}
