//! Command queues.

use alloc::vec::Vec;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::context::Context;
use super::graph::Timeline;
use super::object::{Ref, object};
use super::platform::Device;
use crate::cl;
use crate::error::Result;

pub const SUPPORTED_PROPERTIES: u64 = cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl::QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    /// As the application gave it, with the final 0.
    pub property_list: Vec<u64>,
    properties: AtomicU32,
    pub(super) timeline: Timeline,
    /// Whether a command has failed unbeknown to the application: one with no event, and one whose
    /// event has not been looked at.
    #[cfg(not(target_os = "none"))]
    untold_failures: [core::sync::atomic::AtomicBool; 2],
}
object!(Queue, InvalidCommandQueue);

impl Queue {
    pub fn new(
        context: Ref<Context>,
        device: Ref<Device>,
        properties: u64,
        list: Vec<u64>,
    ) -> Result<Ref<Self>> {
        let properties = AtomicU32::new(properties as u32);
        Ref::new(Self {
            context,
            device,
            property_list: list,
            properties,
            timeline: Timeline::default(),
            #[cfg(not(target_os = "none"))]
            untold_failures: Default::default(),
        })
    }

    #[cfg(not(target_os = "none"))]
    pub(super) fn set_untold_failure(&self, has_event: bool, is_untold: bool) {
        self.untold_failures[usize::from(has_event)].store(is_untold, Relaxed);
    }

    /// For a blocking call to report, once, what would otherwise pass unseen. After `clFinish` an
    /// application may still look at its events, but a transfer would hand it stale data.
    #[cfg_attr(target_os = "none", expect(unused_variables))]
    pub fn take_untold_failure(&self, is_transfer: bool) -> Result {
        #[cfg(not(target_os = "none"))]
        {
            let take =
                |flag: &core::sync::atomic::AtomicBool| flag.load(Relaxed) && flag.swap(false, Relaxed);
            let [unwatched, unseen] = &self.untold_failures;
            crate::error::require(
                !(take(unwatched) | (is_transfer && take(unseen))),
                crate::error::Error::OutOfResources,
            )?;
        }
        Ok(())
    }

    pub fn properties(&self) -> u64 {
        self.properties.load(Relaxed).into()
    }

    pub fn set_properties(&self, properties: u64) {
        self.properties.store(properties as u32, Relaxed);
    }

    pub fn is_in_order(&self) -> bool {
        self.properties() & cl::QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0
    }

    pub fn is_profiled(&self) -> bool {
        self.properties() & cl::QUEUE_PROFILING_ENABLE != 0
    }
}
