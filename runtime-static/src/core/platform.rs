//! The platform and its devices, which the linked bundles describe.

use alloc::boxed::Box;
use alloc::vec::Vec;

use clbake_format::linked::{self, Linked};
use clbake_format::{abi, bundle};

use super::object::{Ref, object};
#[cfg(feature = "drivers")]
use super::offload::Station;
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
            if devices.iter().all(|known| known.info.name != info.name)
                && let Some(device) = Device::find(linked, info, devices.len())?
            {
                devices.try_push(Ref::new(device)?)?;
            }
        }
    }
    Ok(devices)
}

pub struct Device {
    pub info: bundle::Device<'static>,
    pub driver: &'static dyn Driver,
    /// For a device with memory of its own.
    #[cfg(feature = "drivers")]
    pub station: Option<&'static Station>,
}
object!(Device, InvalidDevice);

impl Device {
    #[cfg(not(feature = "drivers"))]
    fn find(_: &Linked, info: bundle::Device<'static>, _place: usize) -> Result<Option<Self>> {
        Ok(Some(Self { info, driver: &Cpu }))
    }

    /// Gives none if it is absent. `place` counts the devices before it.
    #[cfg(feature = "drivers")]
    fn find(linked: &Linked, info: bundle::Device<'static>, place: usize) -> Result<Option<Self>> {
        let Some(record) = info.driver.get(0) else {
            return Ok(Some(Self { info, driver: &Cpu, station: None }));
        };
        let found = Station::probe(linked, info, record, place)?;
        Ok(found.map(|station| Self { info, driver: station.accelerator, station: found }))
    }

    /// None for the application's own processor.
    pub fn driver_record(&self) -> Option<bundle::Driver<'static>> {
        cfg!(feature = "drivers").then(|| self.info.driver.get(0)).flatten()
    }

    /// False for one that has only built-in kernels.
    pub fn has_compiler(&self) -> bool {
        !(cfg!(feature = "drivers") && self.info.triple.is_empty())
    }

    /// How many hardware threads run in step, or 0 where one thread runs a whole group.
    pub fn lockstep(&self) -> u32 {
        self.driver_record().map_or(0, |record| record.lockstep)
    }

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

    /// `feature` is one of [`bundle::optional`]. A board with no system has none.
    pub fn has(&self, feature: u32) -> bool {
        !crate::os::IS_BARE && self.info.optional & feature != 0
    }

    pub fn has_read_write_images(&self) -> bool {
        self.has_feature("__opencl_c_read_write_images")
    }

    /// Four registers of `float`, a usual gang. A kernel's own gang depends on the machine, and
    /// clients fold this answer into their build options.
    pub fn preferred_group_multiple(&self) -> u32 {
        (self.info.vector_bits / 8).max(self.lockstep()).min(self.info.max_work_group_size).max(1)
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
