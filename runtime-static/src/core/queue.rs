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
    /// A command failed, and the application has no event from which to learn it.
    #[cfg(not(target_os = "none"))]
    pub(super) has_untold_failure: core::sync::atomic::AtomicBool,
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
            has_untold_failure: false.into(),
        })
    }

    /// For a blocking call to report, once, what would otherwise pass unseen.
    pub fn take_untold_failure(&self) -> Result {
        #[cfg(not(target_os = "none"))]
        if self.has_untold_failure.load(Relaxed) && self.has_untold_failure.swap(false, Relaxed) {
            return Err(crate::error::Error::OutOfResources);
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
