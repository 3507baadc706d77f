//! Locks and waiting, on top of what `os` provides.

use core::cell::UnsafeCell;
use core::sync::atomic::{AtomicU32, Ordering::Acquire, Ordering::SeqCst};

use crate::os::{self, RawLock};

/// Every lock of the runtime. They are few and global so that `fork` can take them all, and a
/// thread that holds one takes only later ones.
#[derive(Clone, Copy)]
pub enum Domain {
    Platform = 4,
    Objects = 3,
    Schedule = 2,
    Pool = 1,
    /// Most statics are in this one, and those that start as all zeros take no flash.
    Memory = 0,
}

const DOMAINS: usize = Domain::Platform as usize + 1;

static LOCKS: [CacheLine<RawLock>; DOMAINS] = [const { CacheLine(RawLock::new()) }; DOMAINS];

/// Keeps a value off its neighbours' cache lines, which some CPUs fetch in pairs.
#[cfg_attr(target_pointer_width = "64", repr(align(128)))]
#[derive(Default)]
pub struct CacheLine<T>(pub T);

/// A value guarded by the lock of a [`Domain`].
pub struct Locked<T> {
    domain: Domain,
    value: UnsafeCell<T>,
}

// SAFETY: `with` gives the value to one thread at a time.
unsafe impl<T: Send> Sync for Locked<T> {}

impl<T> Locked<T> {
    pub const fn new(domain: Domain, value: T) -> Self {
        Self { domain, value: UnsafeCell::new(value) }
    }

    /// `action` must neither call the application nor drop the last reference to an object.
    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        let lock = &LOCKS[self.domain as usize].0;
        lock.acquire();
        // SAFETY: the lock is held, and it is not re-entrant.
        let result = action(unsafe { &mut *self.value.get() });
        lock.release();
        result
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

#[cfg(not(target_os = "none"))]
pub extern "C" fn acquire_all() {
    LOCKS.iter().rev().for_each(|lock| lock.0.acquire());
}

#[cfg(not(target_os = "none"))]
pub extern "C" fn release_all() {
    LOCKS.iter().for_each(|lock| lock.0.release());
}

/// Polls `done` until it holds or the clock passes `deadline_ns`, and says which.
pub fn spin_until(deadline_ns: u64, done: &dyn Fn() -> bool) -> bool {
    while os::now_ns() < deadline_ns {
        for _ in 0..16 {
            if done() {
                return true;
            }
            core::hint::spin_loop();
        }
    }
    done()
}

/// A counter that threads wait on. Raising it makes a system call only if one of them sleeps.
pub struct Signal {
    count: AtomicU32,
    sleepers: AtomicU32,
}

impl Signal {
    pub const fn new() -> Self {
        Self { count: AtomicU32::new(0), sleepers: AtomicU32::new(0) }
    }

    /// Read this before testing the awaited condition.
    pub fn count(&self) -> u32 {
        self.count.load(SeqCst)
    }

    pub fn raise(&self) {
        self.count.fetch_add(1, SeqCst);
        if self.sleepers.load(SeqCst) > 0 {
            os::wake_all(&self.count);
        }
    }

    /// Says whether the count moved on from `seen` before the deadline.
    pub fn spin(&self, seen: u32, deadline_ns: u64) -> bool {
        !os::IS_BARE && spin_until(deadline_ns, &|| self.count.load(Acquire) != seen)
    }

    pub fn sleep(&self, seen: u32) {
        self.sleepers.fetch_add(1, SeqCst);
        while self.count() == seen {
            os::wait(&self.count, seen);
        }
        self.sleepers.fetch_sub(1, SeqCst);
    }

    /// Sleeps until `done` holds. Whoever makes it hold then raises the signal.
    #[cfg(target_os = "none")]
    pub fn sleep_until(&self, done: &mut dyn FnMut() -> bool) {
        loop {
            let seen = self.count();
            if done() {
                return;
            }
            self.sleep(seen);
        }
    }

    #[cfg(not(target_os = "none"))]
    pub fn reset_after_fork(&self) {
        self.sleepers.store(0, SeqCst);
    }
}

/// A value behind a lock of its own, for long sections. Threads get it in the order that they came.
#[cfg(feature = "drivers")]
pub struct Turns<T> {
    tickets: AtomicU32,
    served: Signal,
    value: UnsafeCell<T>,
}

#[cfg(feature = "drivers")]
// SAFETY: `with` gives the value to one thread at a time.
unsafe impl<T: Send> Sync for Turns<T> {}

#[cfg(feature = "drivers")]
impl<T> Turns<T> {
    pub const fn new(value: T) -> Self {
        Self { tickets: AtomicU32::new(0), served: Signal::new(), value: UnsafeCell::new(value) }
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        let ticket = self.tickets.fetch_add(1, SeqCst);
        while let Some(seen) = Some(self.served.count()).filter(|&seen| seen != ticket) {
            self.served.sleep(seen);
        }
        // SAFETY: it is this thread's turn, and the lock is not re-entrant.
        let result = action(unsafe { &mut *self.value.get() });
        self.served.raise();
        result
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}
