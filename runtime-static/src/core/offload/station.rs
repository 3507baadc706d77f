//! What the core keeps for a device with a driver, and the thread that waits for that device.
//!
//! An application thread runs a device's command itself when it waits for it. A worker hands such a
//! command to the device's own thread, so that no core idles while the device works.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use core::ffi::c_void;
use core::ptr;
use core::sync::atomic::Ordering::SeqCst;

use clbake_format::linked::Linked;
use clbake_format::{bundle, driver};

use super::holders::{HOST, Set};
use super::room::Residents;
use crate::core::graph::{Choice, Claim};
use crate::core::schedule;
use crate::device::Runner;
use crate::device::accelerator::{Accelerator, PROCESS};
use crate::device::cpu::{MIN_STACK_BYTES, pool};
use crate::error::{Error, Result};
use crate::fallible::boxed;
use crate::os::{self, CpuSet, Thread};
use crate::sync::{Domain, Locked, Signal, Turns};

pub struct Station {
    pub accelerator: &'static Accelerator,
    pub(super) bit: Set,
    /// Held for a whole command.
    pub(super) residents: Turns<Residents>,
    inbox: Locked<Inbox>,
    bell: Signal,
}

#[derive(Default)]
struct Inbox {
    claims: VecDeque<Claim>,
    /// The [`PROCESS`] in which the thread was started, or 0.
    served_in: u32,
}

impl Station {
    /// Gives none if the device is absent. `place` counts the platform's devices before it.
    pub fn probe(
        linked: &Linked,
        info: bundle::Device<'static>,
        record: bundle::Driver<'static>,
        place: usize,
    ) -> Result<Option<&'static Self>> {
        let bit =
            (HOST << 1).checked_shl(place as u32).filter(|&bit| bit != 0).ok_or(Error::OutOfResources)?;
        // Without the first device, another would become the default in silence.
        let is_quiet = place > 0 && os::environment(c"CLBAKE_LOG").is_none();
        let Some(accelerator) = Accelerator::probe(linked, info, record, is_quiet)? else { return Ok(None) };
        let inbox = Locked::new(Domain::Memory, Inbox::default());
        Ok(Some(Box::leak(boxed(Self {
            accelerator,
            bit,
            residents: Turns::new(Residents::new()),
            inbox,
            bell: Signal::new(),
        })?)))
    }

    fn start_thread(&'static self, inbox: &mut Inbox) -> Option<()> {
        if inbox.served_in != PROCESS.load(SeqCst) {
            self.bell.reset_after_fork();
            let thread = Thread::spawn(serve, ptr::from_ref(self).expose_provenance(), MIN_STACK_BYTES)?;
            thread.confine_to(&CpuSet::of_process());
            thread.set_priority(0);
            inbox.served_in = PROCESS.load(SeqCst);
        }
        Some(())
    }
}

/// Gives the claim back unless a device's thread has taken it on.
pub fn hand_over(claim: Claim) -> Option<Claim> {
    let station = claim.event.queue().and_then(|queue| queue.device.station);
    let may_wait = !claim.doomed && !claim.command.needs.is_empty();
    let Some(station) = station.filter(|station| may_wait && !station.accelerator.is_inherited()) else {
        return Some(claim);
    };
    let refused = station.inbox.with(|inbox| {
        if station.start_thread(inbox).is_none() || inbox.claims.try_reserve(1).is_err() {
            return Some(claim);
        }
        inbox.claims.push_back(claim);
        None
    });
    station.bell.raise();
    refused
}

extern "C" fn serve(station: *mut c_void) -> *mut c_void {
    Thread::adopt_current();
    // SAFETY: `start_thread` passes a station, and those last for ever.
    let station: &'static Station = unsafe { &*ptr::with_exposed_provenance(station.addr()) };
    let more = || station.inbox.with(|inbox| inbox.claims.is_empty()).then_some(Choice::On(station));
    loop {
        let seen = station.bell.count();
        match station.inbox.with(|inbox| inbox.claims.pop_front()) {
            Some(claim) => schedule::serve_from(claim, &mut Runner::for_application(), &more),
            None if station.bell.spin(seen, pool::spin_deadline()) => {}
            None => station.bell.sleep(seen),
        }
    }
}

/// Keeps a device open for a context.
pub struct Attachment(&'static Accelerator);

impl Attachment {
    pub fn new(station: &Station) -> Result<Self> {
        station.accelerator.attach().map(|()| Self(station.accelerator))
    }

    pub(super) fn require_own(&self) -> driver::Result {
        self.0.require_own()
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.detach();
    }
}
