//! Workers where the runtime can start no thread: cores or tasks that call `clbake_work`.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicUsize};

use super::runner::Runner;
use super::team;
use crate::error::Result;
use crate::sync::Signal;

static WORKERS: AtomicUsize = AtomicUsize::new(0);
static SUMMONED: AtomicBool = AtomicBool::new(false);
/// Raised whenever there is something new for workers to look at.
static NEWS: Signal = Signal::new();

/// How many threads can work on one command.
pub fn threads() -> usize {
    WORKERS.load(Relaxed) + 1
}

/// Makes the calling thread a worker, which does `duty` when it is summoned.
pub fn work(mut runner: Runner, duty: fn(&mut Runner)) -> ! {
    WORKERS.fetch_add(1, Relaxed);
    loop {
        let seen = NEWS.count();
        if SUMMONED.swap(false, SeqCst) {
            duty(&mut runner);
        } else if !team::help(&mut runner, None) {
            NEWS.sleep(seen);
        }
    }
}

pub fn announce() {
    NEWS.raise();
}

/// Has some worker do the duty. With none, the work is left for a blocking call or a poll.
pub fn summon() -> Result {
    SUMMONED.store(true, SeqCst);
    announce();
    Ok(())
}

pub fn is_on_duty(_index: usize) -> bool {
    true
}

/// The board's `wait` decides whether a waiting thread spins.
pub fn spin_deadline() -> u64 {
    0
}

// Here a needless summons is cheap, and no worker stands in for the application or is moved about.

pub fn dismiss() {}

pub fn attend() {}

pub fn stop_attending() {}

pub fn note_host_cpu() {}
