//! Sharing one job among cores that have no caches to keep warm, and maybe no clock.
//!
//! The thread that starts a job leads it. Where there are workers, it puts the job on the stage, and
//! all claim ever smaller chunks from one counter.

use core::ops::Range;
use core::ptr;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::pool;
use super::runner::Runner;
use crate::device::cpu::Job;
use crate::error::Result;
use crate::sync::{Domain, Locked, Signal};

/// A claim takes this fraction of one thread's share of what is left.
const CHUNKS_PER_THREAD: usize = 4;

/// A job that is being run. It lives on its leader's stack.
struct Show<'a> {
    job: &'a Job<'a>,
    next: AtomicUsize,
    helpers: AtomicUsize,
}

/// The one show that takes helpers, or null. A second job proceeds on its leader alone.
struct Stage(*const Show<'static>);

// SAFETY: a show is made for any thread to use.
unsafe impl Send for Stage {}

static STAGE: Locked<Stage> = Locked::new(Domain::Pool, Stage(ptr::null()));
/// Raised when a helper leaves.
static LEFT: Signal = Signal::new();

impl Show<'_> {
    fn has_units(&self) -> bool {
        self.next.load(Relaxed) < self.job.ticket.units.end
    }

    fn claim(&self) -> Option<Range<usize>> {
        let (end, threads) = (self.job.ticket.units.end, pool::threads());
        let chunks = if threads > 1 { threads * CHUNKS_PER_THREAD } else { 1 };
        let after = |next: usize| next + (end - next).div_ceil(chunks);
        let first = self.next.try_update(Relaxed, Relaxed, |next| (next < end).then(|| after(next))).ok()?;
        Some(first..after(first))
    }

    fn work(&self, runner: &mut Runner, leads: bool) -> bool {
        runner.enter(self.job.needs, leads, &mut |scratch| {
            while let Some(units) = self.claim() {
                (self.job.body)(units, scratch);
            }
        })
    }
}

/// Runs the units of the job's ticket. It does not time them, and returns 0.
pub fn run(job: &Job, runner: &mut Runner) -> Result<u64> {
    let show = Show { job, next: job.ticket.units.start.into(), helpers: 0.into() };
    let take_stage = |stage: &mut Stage| {
        let is_free = stage.0.is_null();
        if is_free {
            stage.0 = ptr::from_ref(&show).cast();
        }
        is_free
    };
    let is_shared = pool::threads() > 1 && job.ticket.units.len() > 1 && STAGE.with(take_stage);
    if is_shared {
        pool::announce();
        job.ticket.shared.raise();
    }
    show.work(runner, true);
    if is_shared {
        STAGE.with(|stage| stage.0 = ptr::null());
        LEFT.sleep_until(&mut || show.helpers.load(SeqCst) == 0);
    }
    Ok(0)
}

/// Looks at the show on the stage, if it has units to spare.
fn with_open_show<R>(look: impl FnOnce(&'static Show<'static>) -> Option<R>) -> Option<R> {
    // SAFETY: a leader keeps its show alive while it is on the stage, and then while it has helpers.
    STAGE.with(|stage| unsafe { stage.0.as_ref() }.filter(|show| show.has_units()).and_then(look))
}

/// The id of the ticket whose job has units to spare.
pub fn shared_ticket() -> Option<usize> {
    with_open_show(|show| Some(show.job.ticket.id))
}

/// Helps with the shared job, if there is one and it has that ticket, and says whether it did.
pub fn help(runner: &mut Runner, ticket: Option<usize>) -> bool {
    let join = |show: &'static Show<'static>| {
        ticket.is_none_or(|id| id == show.job.ticket.id).then(|| {
            show.helpers.fetch_add(1, SeqCst);
            show
        })
    };
    let Some(show) = with_open_show(join) else { return false };
    let helped = show.work(runner, false);
    show.helpers.fetch_sub(1, SeqCst);
    LEFT.raise();
    helped
}
