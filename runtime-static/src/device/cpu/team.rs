//! Sharing one job among threads.
//!
//! The thread that starts a job leads it. It works alone, with no atomic operation, for as long as
//! the rest looks too short to share. Otherwise it cuts the rest into one contiguous lane a thread
//! and opens the stage. Each thread claims ever smaller chunks from its own lane, which is the same
//! in every launch and so still in its cache, and then from the others'.

use alloc::vec::Vec;
use core::cell::UnsafeCell;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use core::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize};

use super::runner::Runner;
use super::{Job, pool};
use crate::error::Result;
use crate::os;
use crate::sync::{CacheLine, Signal};

/// The least work that is worth another thread's joining.
const LANE_PS: u64 = 3_000_000;
/// The least work that is worth a claim.
const CHUNK_PS: u64 = 1_000_000;
/// A claim takes this fraction of what is left in a lane.
const CHUNKS_PER_LANE: usize = 12;
/// A job that runs this long with no thread waiting for it gets the stand-in.
const STAND_IN_AFTER_NS: u64 = 250_000;

impl Job<'_> {
    fn enter(&self, runner: &mut Runner, body: &mut dyn FnMut(*mut u8)) -> Result {
        let Some(needs) = self.needs else {
            body(ptr::null_mut());
            return Ok(());
        };
        runner.enter(needs, body)
    }
}

/// Runs the units of the job's ticket, and returns how long one took, in picoseconds.
pub fn run(job: &Job, runner: &mut Runner) -> Result<u64> {
    let (threads, index) = (pool::threads(), runner.index());
    let mut unit_ps = job.unit_ps;
    job.enter(runner, &mut |scratch| {
        let start_ns = os::now_ns();
        let Range { start: first, end } = job.ticket.units;
        let mut next = first;
        while next < end {
            let left = end - next;
            let lanes =
                (unit_ps.saturating_mul(left as u64) / LANE_PS).min(left.min(threads) as u64) as usize;
            let mut own_units = next - first;
            let end_ns = if lanes > 1
                && let Some(show) = Show::open(job, next..end, lanes, unit_ps, index)
            {
                own_units += show.work(index, scratch, Some(start_ns));
                next = end;
                let end_ns = os::now_ns();
                show.close();
                end_ns
            } else {
                // Where the guess may be wrong or the stage may come free, do a part and think again.
                let undecided = threads > 1 && (next == first || lanes > 1);
                let step = if undecided { left.div_ceil(CHUNKS_PER_LANE * lanes.max(1)) } else { left };
                (job.body)(next..next + step, scratch);
                next += step;
                own_units += step;
                os::now_ns()
            };
            unit_ps = (end_ns - start_ns) * 1000 / own_units.max(1) as u64;
        }
    })?;
    Ok(unit_ps)
}

#[derive(Default)]
struct Lane {
    next: AtomicUsize,
    end: usize,
}

/// The one place where a job is shared. A second large job proceeds on its leader until it is free.
struct Stage {
    /// The flags below, and the number of helpers inside.
    state: AtomicU32,
    /// The next five are written while `OWNED` and not `OPEN`.
    ticket: AtomicUsize,
    lane_count: AtomicUsize,
    job: AtomicPtr<Job<'static>>,
    min_chunk: AtomicUsize,
    lanes: UnsafeCell<Vec<CacheLine<Lane>>>,
    /// Raised by the last helper to leave.
    emptied: Signal,
}

/// A leader holds the stage.
const OWNED: u32 = 1 << 31;
/// There may be units left to claim, so helpers may enter.
const OPEN: u32 = 1 << 30;
/// Thread 0 is inside. Application threads and the stand-in share that one place.
const FIRST_SEAT: u32 = 1 << 29;
const HELPERS: u32 = FIRST_SEAT - 1;

// SAFETY: `lanes` changes only while the leader is alone on the stage.
unsafe impl Sync for Stage {}

static STAGE: CacheLine<Stage> = CacheLine(Stage {
    state: AtomicU32::new(0),
    ticket: AtomicUsize::new(0),
    lane_count: AtomicUsize::new(0),
    job: AtomicPtr::new(ptr::null_mut()),
    min_chunk: AtomicUsize::new(0),
    lanes: UnsafeCell::new(Vec::new()),
    emptied: Signal::new(),
});

fn seat(index: usize) -> u32 {
    if index == 0 { FIRST_SEAT } else { 0 }
}

/// The job on the stage, as seen by a thread that is inside.
struct Show<'a> {
    job: &'a Job<'a>,
    lanes: &'a [CacheLine<Lane>],
}

impl<'a> Show<'a> {
    fn open(
        job: &'a Job<'a>,
        units: Range<usize>,
        count: usize,
        unit_ps: u64,
        leader: usize,
    ) -> Option<Self> {
        let stage = &STAGE.0;
        stage.state.compare_exchange(0, OWNED, Acquire, Relaxed).ok()?;
        // SAFETY: this thread owns the stage, and nobody else is inside.
        let lanes = unsafe { &mut *stage.lanes.get() };
        lanes.clear();
        if lanes.try_reserve(pool::threads().max(count)).is_err() {
            stage.state.store(0, SeqCst);
            return None;
        }
        let (share, extra) = (units.len() / count, units.len() % count);
        let start = |lane: usize| units.start + lane * share + lane.min(extra);
        lanes.extend(
            (0..count).map(|lane| CacheLine(Lane { next: start(lane).into(), end: start(lane + 1) })),
        );
        stage.min_chunk.store((CHUNK_PS / unit_ps.max(1)).max(1) as usize, Relaxed);
        stage.ticket.store(job.ticket.id, Relaxed);
        stage.lane_count.store(count, Relaxed);
        stage.job.store(ptr::from_ref(job).cast_mut().cast(), Relaxed);
        stage.state.store(OWNED | OPEN | seat(leader), SeqCst);
        pool::announce();
        if leader != 0 {
            job.ticket.shared.raise();
        }
        Some(Self { job, lanes })
    }

    /// Claims and runs chunks until none is left, and returns how many units they held.
    fn work(&self, index: usize, scratch: *mut u8, mut leading_since_ns: Option<u64>) -> usize {
        pool::wake_two(self.lanes.len());
        let min_chunk = STAGE.0.min_chunk.load(Relaxed);
        let (before, from_own) = self.lanes.split_at(index % self.lanes.len());
        let mut units = 0;
        for CacheLine(lane) in from_own.iter().chain(before) {
            let chunk_end = |next: usize| {
                let left = lane.end - next;
                next + (left / CHUNKS_PER_LANE).max(min_chunk).min(left)
            };
            let claim = |next| (next < lane.end).then(|| chunk_end(next));
            while let Ok(first) = lane.next.try_update(Relaxed, Relaxed, claim) {
                if index != 0 && leading_since_ns.take_if(|since| self.needs_stand_in(*since)).is_some() {
                    _ = pool::wake_stand_in();
                }
                (self.job.body)(first..chunk_end(first), scratch);
                units += chunk_end(first) - first;
            }
        }
        STAGE.0.state.fetch_and(!OPEN, SeqCst);
        units
    }

    fn needs_stand_in(&self, since_ns: u64) -> bool {
        pool::stand_in_is_due() && os::now_ns() - since_ns + self.job.unit_ps / 1000 > STAND_IN_AFTER_NS
    }

    /// Waits for the helpers' last chunks, and frees the stage.
    fn close(self) {
        let stage = &STAGE.0;
        loop {
            let seen = stage.emptied.count();
            if stage.state.load(SeqCst) & HELPERS == 0 {
                return stage.state.store(0, SeqCst);
            }
            if !stage.emptied.spin(seen, pool::spin_deadline()) {
                stage.emptied.sleep(seen);
            }
        }
    }
}

/// The id of the ticket whose job has units to spare.
pub fn shared_ticket() -> Option<usize> {
    (STAGE.0.state.load(SeqCst) & OPEN != 0).then(|| STAGE.0.ticket.load(Relaxed))
}

/// Helps with the shared job, if there is one and it has that ticket, and says whether it did.
pub fn help(runner: &mut Runner, ticket: Option<usize>) -> bool {
    let (stage, index) = (&STAGE.0, runner.index());
    let admit = |state: u32| {
        let has_room =
            state & OPEN != 0 && state & seat(index) == 0 && index < stage.lane_count.load(Relaxed);
        has_room.then_some((state + 1) | seat(index))
    };
    if stage.state.try_update(SeqCst, SeqCst, admit).is_err() {
        return false;
    }
    // SAFETY: the leader keeps the job alive and the lanes in place until every helper has left.
    let show = unsafe { Show { job: &*stage.job.load(Relaxed), lanes: &*stage.lanes.get() } };
    let helped = ticket.is_none_or(|id| id == show.job.ticket.id)
        && show.job.enter(runner, &mut |scratch| _ = show.work(index, scratch, None)).is_ok();
    if stage.state.fetch_sub(1 + seat(index), SeqCst) & HELPERS == 1 {
        stage.emptied.raise();
    }
    helped
}

pub fn reset_after_fork() {
    if STAGE.0.state.swap(0, SeqCst) != 0 {
        // SAFETY: the child has one thread. The lanes may be half grown, so they are not freed.
        unsafe { STAGE.0.lanes.get().write(Vec::new()) };
    }
    STAGE.0.emptied.reset_after_fork();
}
