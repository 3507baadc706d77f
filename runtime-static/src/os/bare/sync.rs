//! Locks, sleep and the clock, from the board's hooks.

use core::hint::spin_loop;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use super::Board;

pub fn now_ns() -> u64 {
    Board::get().and_then(|board| board.now_ns).map_or(0, |now_ns| now_ns())
}

/// Sleeps until the next wake. The board remembers one that came first, so the word needs no look.
pub fn wait(_word: &AtomicU32, _expected: u32) {
    Board::get().and_then(|board| board.wait).map_or_else(spin_loop, |wait| wait());
}

pub fn wake_all(_word: &AtomicU32) {
    if let Some(wake) = Board::get().and_then(|board| board.wake) {
        wake();
    }
}

/// The critical section keeps other tasks of this core out, and a spin lock the other cores.
pub struct RawLock {
    is_held: AtomicBool,
    /// What the holder's `enter_critical` returned.
    state: AtomicUsize,
}

impl RawLock {
    pub const fn new() -> Self {
        Self { is_held: AtomicBool::new(false), state: AtomicUsize::new(0) }
    }

    #[inline(never)]
    pub fn acquire(&self) {
        let state = Board::get().and_then(|board| board.enter_critical).map_or(0, |enter| enter());
        while self.is_held.swap(true, Acquire) {
            spin_loop();
        }
        self.state.store(state, Relaxed);
    }

    #[inline(never)]
    pub fn release(&self) {
        let state = self.state.load(Relaxed);
        self.is_held.store(false, Release);
        if let Some(leave) = Board::get().and_then(|board| board.leave_critical) {
            leave(state);
        }
    }
}
