//! The platform and its devices, which the linked bundles describe.

use alloc::boxed::Box;
use alloc::vec::Vec;

use clbake_format::linked::{self, Linked};
use clbake_format::{abi, bundle};

use super::object::{Ref, object};
use crate::device::{Driver, cpu::Cpu};
use crate::error::{Error, Result, require};
use crate::fallible::{TryGrow, boxed, collect};
use crate::sync::{Domain, Locked};

pub struct Platform {
    /// The default one first.
    pub bundles: Vec<Linked>,
    pub devices: Vec<Ref<Device>>,
}
object!(Platform, InvalidPlatform);

static PLATFORM: Locked<Option<&'static Ref<Platform>>> = Locked::new(Domain::Platform, None);

impl Platform {
    /// The one platform, made at first use.
    pub fn get() -> Result<&'static Ref<Self>> {
        #[cfg(not(target_os = "none"))]
        super::fork::prepare();
        PLATFORM.with(|platform| match *platform {
            Some(platform) => Ok(platform),
            None => {
                #[cfg(not(target_os = "none"))]
                super::schedule::start();
                let bundles = collect(linked::bundles().map(Ok))?;
                let made = Box::leak(boxed(Ref::new(Self { devices: devices_of(&bundles)?, bundles })?)?);
                Ok(*platform.insert(made))
            }
        })
    }
}

/// The devices of the default bundle, then those of other names in later ones.
fn devices_of(bundles: &[Linked]) -> Result<Vec<Ref<Device>>> {
    let mut devices: Vec<Ref<Device>> = Vec::new();
    for linked in bundles {
        for info in linked.bundle.devices.iter() {
            if devices.iter().all(|known| known.info.name != info.name) {
                devices.try_push(Ref::new(Device { info, driver: &Cpu })?)?;
            }
        }
    }
    Ok(devices)
}

pub struct Device {
    pub info: bundle::Device<'static>,
    pub driver: &'static dyn Driver,
}
object!(Device, InvalidDevice);

impl Device {
    /// False where the machine can run none of the device's code.
    pub fn is_available(&self) -> bool {
        self.driver.choose_variant(&self.info).is_some()
    }

    /// The error code alone would not tell what is wrong.
    pub fn require_available(&self) -> Result {
        if self.is_available() {
            return Ok(());
        }
        self.driver.explain_unavailable(&self.info);
        Err(Error::DeviceNotAvailable)
    }

    pub fn require_images(&self) -> Result {
        require(self.info.images, Error::InvalidOperation)
    }

    /// Whether it has an optional feature of OpenCL C 3.0.
    pub fn has_feature(&self, name: &str) -> bool {
        self.info.c_features.split_ascii_whitespace().any(|feature| feature == name)
    }

    pub fn has_read_write_images(&self) -> bool {
        self.has_feature("__opencl_c_read_write_images")
    }

    /// Four registers of `float`, a usual gang. A kernel's own gang depends on the machine, and
    /// clients fold this answer into their build options.
    pub fn preferred_group_multiple(&self) -> u32 {
        (self.info.vector_bits / 8).min(self.info.max_work_group_size).max(1)
    }

    pub fn compute_units(&self) -> usize {
        match self.info.compute_units {
            0 => self.driver.compute_units(),
            stated => stated as usize,
        }
    }

    pub fn memory_bytes(&self) -> u64 {
        match self.info.global_memory_bytes {
            0 => self.driver.memory_bytes().min(usize::MAX as u64),
            stated => stated,
        }
    }

    pub fn max_allocation_bytes(&self) -> u64 {
        (self.memory_bytes() / 2).min(abi::MAX_BUFFER_BYTES).min(isize::MAX as u64)
    }
}
