//! The clock, and sleeping on a word of memory.

use core::ffi::c_int;
use core::ptr;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::libc;

/// Nanoseconds on a clock that never goes back.
pub fn now_ns() -> u64 {
    let mut time = libc::Timespec { seconds: 0, nanoseconds: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.seconds as u64 * 1_000_000_000 + time.nanoseconds as u64
}

fn futex(word: &AtomicU32, operation: c_int, value: u32) {
    // SAFETY: the kernel only reads `word`, and a null time-out means none.
    unsafe { libc::syscall(libc::SYS_FUTEX, word.as_ptr(), operation, value, ptr::null::<u8>()) };
}

/// Sleeps if `word` holds `expected`. May return for no reason.
pub fn wait(word: &AtomicU32, expected: u32) {
    futex(word, libc::FUTEX_WAIT_PRIVATE, expected);
}

pub fn wake_all(word: &AtomicU32) {
    futex(word, libc::FUTEX_WAKE_PRIVATE, i32::MAX as u32);
}

/// A lock for short sections: it spins a little, then sleeps.
pub struct RawLock(AtomicU32);

const FREE: u32 = 0;
const HELD: u32 = 1;
const HELD_WITH_SLEEPERS: u32 = 2;

impl RawLock {
    pub const fn new() -> Self {
        Self(AtomicU32::new(FREE))
    }

    fn try_acquire(&self) -> bool {
        self.0.compare_exchange(FREE, HELD, Acquire, Relaxed).is_ok()
    }

    #[inline(never)]
    pub fn acquire(&self) {
        if self.try_acquire() {
            return;
        }
        // Looking ever more seldom leaves the cache line with the holder.
        for round in 0..10 {
            (0..1 << round.min(6)).for_each(|_| core::hint::spin_loop());
            if self.0.load(Relaxed) == FREE && self.try_acquire() {
                return;
            }
        }
        while self.0.swap(HELD_WITH_SLEEPERS, Acquire) != FREE {
            wait(&self.0, HELD_WITH_SLEEPERS);
        }
    }

    #[inline(never)]
    pub fn release(&self) {
        if self.0.swap(FREE, Release) == HELD_WITH_SLEEPERS {
            futex(&self.0, libc::FUTEX_WAKE_PRIVATE, 1);
        }
    }
}
