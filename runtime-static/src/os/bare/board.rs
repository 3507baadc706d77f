//! What the application hands over.

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::error::{Error, Result, require};

/// `clbake_board`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Board {
    size: usize,
    heap: *mut u8,
    pub(super) heap_bytes: usize,
    pub scratch: *mut u8,
    pub scratch_bytes: usize,
    pub(super) enter_critical: Option<extern "C" fn() -> usize>,
    pub(super) leave_critical: Option<extern "C" fn(usize)>,
    pub(super) wait: Option<extern "C" fn()>,
    pub(super) wake: Option<extern "C" fn()>,
    pub(super) now_ns: Option<extern "C" fn() -> u64>,
    pub(super) log: Option<extern "C" fn(*const u8, usize)>,
}

struct Installed(UnsafeCell<Board>);

// SAFETY: it is written once, before `IS_INSTALLED` lets anyone read it.
unsafe impl Sync for Installed {}

// SAFETY: all zeros is a board with no memory and no hooks.
static BOARD: Installed = Installed(UnsafeCell::new(unsafe { core::mem::zeroed() }));
static IS_INSTALLED: AtomicBool = AtomicBool::new(false);

impl Board {
    pub fn get() -> Option<&'static Self> {
        // SAFETY: it no longer changes.
        IS_INSTALLED.load(Acquire).then(|| unsafe { &*BOARD.0.get() })
    }

    pub fn install(self) -> Result {
        static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
        /// Below this, the allocator has no room for its own records.
        const MIN_HEAP_BYTES: usize = 64;
        let is_valid = !self.heap.is_null()
            && self.heap_bytes >= MIN_HEAP_BYTES
            && self.scratch.is_null() == (self.scratch_bytes == 0)
            && self.enter_critical.is_some() == self.leave_critical.is_some()
            && self.wait.is_some() == self.wake.is_some();
        require(is_valid, Error::InvalidValue)?;
        require(!IS_CLAIMED.swap(true, Relaxed), Error::InvalidOperation)?;
        // SAFETY: only one caller gets here, and the application has given the heap up for good.
        unsafe {
            super::memory::adopt(self.heap, self.heap_bytes);
            BOARD.0.get().write(self);
        }
        IS_INSTALLED.store(true, Release);
        Ok(())
    }
}
