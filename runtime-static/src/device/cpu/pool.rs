//! The worker threads: when they start, spin, sleep and wake.
//!
//! Workers are numbered from 1, and 0 stands for an application thread that waits and works
//! meanwhile. By default they add up to the process's CPUs. So that all CPUs work even while no
//! thread waits, there is also a worker 0, the stand-in, which runs only then.

use alloc::vec::Vec;
use core::ffi::c_void;
use core::num::NonZero;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::runner::{MIN_STACK_BYTES, Runner};
use super::team;
use crate::error::{Error, Result, require};
use crate::os::{self, CpuSet, MAX_THREADS, Thread};
use crate::sync::{CacheLine, Domain, Locked, Signal, spin_until};

/// How long a thread out of work polls before it sleeps: a few times what waking it would cost.
const SPIN_NS: u64 = 200_000;
/// A summoned worker leaves this long for the summoner to start waiting and run the work itself.
const GRACE_NS: u64 = 1_500;
const STAND_IN: usize = 0;

/// What `clbake_configure` can set.
pub struct Settings {
    pub workers: Option<usize>,
    /// Worker `n` runs on entry `n - 1`, wrapping round. Empty for any CPU of the process.
    pub cpus: Vec<CpuSet>,
    pub priority: i32,
    pub stack_bytes: usize,
}

impl Settings {
    pub const DEFAULT: Self = Self { workers: None, cpus: Vec::new(), priority: 0, stack_bytes: 0 };
}

struct Roster {
    settings: Settings,

    /// What a summoned worker does.
    duty: Option<fn(&mut Runner)>,
}

struct Worker {
    bell: Signal,
    /// Awake with nothing to do.
    idle: AtomicBool,
    /// 0 until it starts. Changes under the roster's lock.
    thread: AtomicUsize,
}

fn thread_of(index: usize) -> Option<Thread> {
    NonZero::new(WORKERS[index].0.thread.load(Relaxed)).map(Thread)
}

static ROSTER: Locked<Roster> = Locked::new(Domain::Pool, Roster { settings: Settings::DEFAULT, duty: None });
static WORKERS: [CacheLine<Worker>; MAX_THREADS] = [const {
    CacheLine(Worker { bell: Signal::new(), idle: AtomicBool::new(false), thread: AtomicUsize::new(0) })
}; _];
/// A bit for each worker that has started and is not asleep.
static AWAKE: CacheLine<[AtomicU32; MAX_THREADS.div_ceil(32)]> = CacheLine([const { AtomicU32::new(0) }; _]);
/// Changes whenever there is something new for idle workers to look at.
static NEWS: CacheLine<AtomicU32> = CacheLine(AtomicU32::new(0));
static SUMMONED: CacheLine<AtomicBool> = CacheLine(AtomicBool::new(false));
/// Application threads that are awake in a blocking call.
static ATTENDING: CacheLine<AtomicUsize> = CacheLine(AtomicUsize::new(0));
/// Where an application thread last ran. Workers that the system may place keep off it.
static HOST_CPU: AtomicUsize = AtomicUsize::new(usize::MAX);
static MAY_MOVE: AtomicBool = AtomicBool::new(false);
/// The workers and one more; 0 until first asked for.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static HAS_STAND_IN: AtomicBool = AtomicBool::new(false);
/// Spinning pays only while each thread has a CPU.
static MAY_SPIN: AtomicBool = AtomicBool::new(false);

/// How many threads can work on one command.
pub fn threads() -> usize {
    match THREADS.load(SeqCst) {
        0 => ROSTER.with(|roster| roster.count_threads()),
        threads => threads,
    }
}

/// Until when a thread that starts to wait now should poll.
pub fn spin_deadline() -> u64 {
    if MAY_SPIN.load(Relaxed) { os::now_ns() + SPIN_NS } else { 0 }
}

impl Roster {
    fn count_threads(&self) -> usize {
        let cpus = CpuSet::of_process().count().max(1);
        let threads = self.settings.workers.map_or(cpus, |workers| workers + 1).min(MAX_THREADS);
        HAS_STAND_IN.store(self.settings.workers.is_none(), SeqCst);
        MAY_SPIN.store((2..=cpus).contains(&threads) || !self.settings.cpus.is_empty(), SeqCst);
        MAY_MOVE.store(threads <= cpus && self.settings.cpus.is_empty(), SeqCst);
        THREADS.store(threads, SeqCst);
        threads
    }

    fn start(&mut self, index: usize) -> Option<Thread> {
        let spawn = || Thread::spawn(work, index, self.settings.stack_bytes.max(MIN_STACK_BYTES));
        thread_of(index)
            .or_else(spawn)
            .inspect(|thread| WORKERS[index].0.thread.store(thread.0.get(), Relaxed))
    }

    /// Undoes what the thread inherited from its creator.
    fn place(&self, index: usize, thread: Thread) -> bool {
        let Settings { cpus, priority, .. } = &self.settings;
        let own_cpu = (index + cpus.len()).saturating_sub(1).checked_rem(cpus.len());
        let confined = thread.confine_to(&own_cpu.map_or_else(CpuSet::of_process, |entry| cpus[entry]));
        let scheduled = thread.set_priority(*priority);
        (confined || cpus.is_empty()) && (scheduled || *priority == 0)
    }
}

/// Applies `settings` and starts every worker. On failure the old settings hold.
pub fn configure(mut settings: Settings) -> Result {
    require(settings.workers.is_none_or(|workers| workers < MAX_THREADS), Error::InvalidValue)?;
    let apply = |roster: &mut Roster, start: bool| {
        let threads = roster.count_threads();
        (usize::from(!HAS_STAND_IN.load(SeqCst))..threads).try_for_each(|index| {
            if start {
                roster.start(index).ok_or(Error::OutOfResources)?;
            }
            let placed = thread_of(index).is_none_or(|thread| roster.place(index, thread));
            require(placed || !start, Error::InvalidOperation)
        })
    };
    ROSTER.with(|roster| {
        core::mem::swap(&mut roster.settings, &mut settings);
        apply(roster, true).or_else(|error| {
            core::mem::swap(&mut roster.settings, &mut settings);
            apply(roster, false).and(Err(error))
        })
    })
}

/// Wakes or starts a worker, and says whether it was asleep.
fn wake(index: usize) -> Result<bool> {
    let (word, bit) = (&AWAKE.0[index / 32], 1 << (index % 32));
    if word.load(SeqCst) & bit != 0 || word.fetch_or(bit, SeqCst) & bit != 0 {
        return Ok(false);
    }
    let start = |roster: &mut Roster| roster.start(index).inspect(|&thread| _ = roster.place(index, thread));
    if thread_of(index).or_else(|| ROSTER.with(start)).is_none() {
        word.fetch_and(!bit, SeqCst);
        return Err(Error::OutOfResources);
    }
    WORKERS[index].0.bell.raise();
    Ok(true)
}

/// Wakes up to two of the workers below `end`. Each does the same, so that the time to wake them
/// all grows with the logarithm of their number.
pub fn wake_two(end: usize) {
    (1..end).map_while(|index| wake(index).ok()).filter(|&woken| woken).take(2).count();
}

/// Tells the spinning workers to look for work.
pub fn announce() {
    NEWS.0.fetch_add(1, SeqCst);
}

pub fn stand_in_is_due() -> bool {
    HAS_STAND_IN.load(Relaxed) && ATTENDING.0.load(SeqCst) == 0
}

pub fn wake_stand_in() -> Result<bool> {
    announce();
    wake(STAND_IN)
}

/// Whether a worker may take on new work.
pub fn is_on_duty(index: usize) -> bool {
    if index == STAND_IN { stand_in_is_due() } else { index < threads() }
}

pub fn set_duty(duty: fn(&mut Runner)) {
    ROSTER.with(|roster| roster.duty = Some(duty));
}

/// Has some worker do the duty soon. Fails if no thread can be started for it.
pub fn summon() -> Result {
    SUMMONED.0.store(true, SeqCst);
    announce();
    let workers = 1..threads();
    if workers.clone().any(|index| WORKERS[index].0.idle.load(SeqCst)) {
        return Ok(());
    }
    for index in workers {
        if wake(index)? {
            return Ok(());
        }
    }
    if stand_in_is_due() {
        wake_stand_in()?;
    }
    Ok(())
}

/// Takes back a summons whose work is gone.
pub fn dismiss() {
    if SUMMONED.0.load(Relaxed) {
        SUMMONED.0.store(false, SeqCst);
    }
}

/// Counts the calling application thread as one that works, until [`stop_attending`].
pub fn attend() {
    ATTENDING.0.fetch_add(1, SeqCst);
    note_host_cpu();
}

pub fn note_host_cpu() {
    let cpu = os::current_cpu();
    if HOST_CPU.load(Relaxed) != cpu {
        HOST_CPU.store(cpu, Relaxed);
    }
}

/// Linux often wakes a thread on its waker's CPU, most of all in a virtual machine, and takes
/// milliseconds to part them again. Where that keeps happening, the other CPUs are busy too.
fn leave_host_cpu(index: usize, next_move_ns: &mut u64) {
    const BETWEEN_MOVES_NS: u64 = 4_000_000;
    let cpu = os::current_cpu();
    if cpu == HOST_CPU.load(Relaxed)
        && MAY_MOVE.load(Relaxed)
        && os::now_ns() >= *next_move_ns
        && let Some(thread) = thread_of(index)
    {
        thread.confine_to(&CpuSet::of_process().without(cpu));
        ROSTER.with(|roster| roster.place(index, thread));
        *next_move_ns = os::now_ns() + BETWEEN_MOVES_NS;
    }
}

pub fn stop_attending() {
    ATTENDING.0.fetch_sub(1, SeqCst);
    if SUMMONED.0.load(SeqCst) {
        // The stand-in may have been passed over for this thread's sake.
        _ = summon();
    }
}

extern "C" fn work(index: *mut c_void) -> *mut c_void {
    Thread::adopt_current();
    let mut runner = Runner::for_worker(index.addr());
    let me = &WORKERS[runner.index()].0;
    let (word, bit) = (&AWAKE.0[runner.index() / 32], 1 << (runner.index() % 32));
    let (mut deadline, mut next_move_ns) = (0, 0);
    loop {
        let (news, rings) = (NEWS.0.load(SeqCst), me.bell.count());
        if word.load(SeqCst) & bit == 0 {
            word.fetch_or(bit, SeqCst);
        }
        let on_duty = is_on_duty(runner.index());
        let has_work = SUMMONED.0.load(Relaxed) || team::shared_ticket().is_some();
        if has_work && on_duty && runner.index() != STAND_IN {
            leave_host_cpu(runner.index(), &mut next_move_ns);
        }
        if on_duty && (answer_summons(&mut runner, news) || team::help(&mut runner, None)) {
            deadline = 0;
            continue;
        }
        if on_duty && runner.index() != STAND_IN {
            if deadline == 0 {
                deadline = spin_deadline();
            }
            me.idle.store(true, SeqCst);
            let has_news = spin_until(deadline, &|| NEWS.0.load(Relaxed) != news);
            me.idle.store(false, SeqCst);
            if has_news {
                continue;
            }
        }
        word.fetch_and(!bit, SeqCst);
        if NEWS.0.load(SeqCst) == news {
            me.bell.sleep(rings);
            deadline = 0;
        }
    }
}

fn answer_summons(runner: &mut Runner, news: u32) -> bool {
    if !SUMMONED.0.load(SeqCst) {
        return false;
    }
    spin_until(os::now_ns() + GRACE_NS, &|| NEWS.0.load(Relaxed) != news);
    let answered = SUMMONED.0.load(SeqCst) && SUMMONED.0.swap(false, SeqCst);
    if answered && let Some(duty) = ROSTER.with(|roster| roster.duty) {
        duty(runner);
    }
    answered
}

/// The child of a `fork` has no workers, and starts its own at first need.
pub fn reset_after_fork() {
    for CacheLine(worker) in WORKERS.iter().filter(|worker| worker.0.thread.load(Relaxed) != 0) {
        worker.thread.store(0, Relaxed);
        worker.idle.store(false, SeqCst);
        worker.bell.reset_after_fork();
    }
    AWAKE.0.iter().for_each(|word| word.store(0, SeqCst));
    ATTENDING.0.store(0, SeqCst);
    SUMMONED.0.store(false, SeqCst);
    THREADS.store(0, SeqCst);
    team::reset_after_fork();
}
