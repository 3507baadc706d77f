//! Contexts.

use alloc::vec::Vec;

use super::object::{Destructors, Handle, Ref, object};
#[cfg(feature = "drivers")]
use super::offload::Attachment;
use super::platform::Device;
use crate::error::{Error, Result, require};

pub struct Context {
    pub devices: Vec<Ref<Device>>,
    /// As the application gave them, with the final 0.
    pub properties: Vec<usize>,
    /// The largest buffer that any of the devices takes.
    pub max_allocation_bytes: usize,
    pub destructors: Destructors<Self>,
    /// One for each device with memory of its own.
    #[cfg(feature = "drivers")]
    pub attachments: Vec<Attachment>,
}
object!(Context, InvalidContext);

impl Context {
    pub fn new(devices: Vec<Ref<Device>>, properties: Vec<usize>) -> Result<Ref<Self>> {
        devices.iter().try_for_each(|device| device.require_available())?;
        let largest = devices.iter().map(|device| device.max_allocation_bytes()).max();
        let max_allocation_bytes = largest.ok_or(Error::DeviceNotFound)? as usize;
        Ref::new(Self {
            #[cfg(feature = "drivers")]
            attachments: crate::fallible::collect(
                devices.iter().filter_map(|device| device.station).map(Attachment::new),
            )?,
            devices,
            properties,
            max_allocation_bytes,
            destructors: Destructors::new(),
        })
    }

    pub fn device(&self, handle: Handle<Device>) -> Result<Ref<Device>> {
        handle.get().ok().filter(|device| self.devices.contains(device)).ok_or(Error::InvalidDevice)
    }

    /// `feature` is one of [`clbake_format::bundle::optional`].
    pub fn require(&self, feature: u32) -> Result {
        require(self.devices.iter().any(|device| device.has(feature)), Error::InvalidOperation)
    }

    pub fn require_images(&self) -> Result {
        require(self.devices.iter().any(|device| device.info.images), Error::InvalidOperation)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let handle = Handle::of(self);
        self.destructors.run(handle);
    }
}
