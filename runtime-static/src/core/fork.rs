//! Keeping the runtime usable on both sides of a `fork`.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::schedule;
use crate::{os, sync};

pub fn prepare() {
    static IS_PREPARED: AtomicBool = AtomicBool::new(false);
    if !IS_PREPARED.swap(true, Relaxed) {
        os::on_fork(sync::acquire_all, sync::release_all, resume_in_child);
    }
}

extern "C" fn resume_in_child() {
    sync::release_all();
    #[cfg(feature = "drivers")]
    crate::device::accelerator::PROCESS.fetch_add(1, Relaxed);
    schedule::reset_after_fork();
}
