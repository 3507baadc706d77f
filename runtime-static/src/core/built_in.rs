//! Kernels that are part of a device, as its device file declares them.

use clbake_format::bundle::{Kernel, Step};
use clbake_format::linked::Linked;
use clbake_format::token::Token;

use super::lookup::Found;
use super::platform::{Device, Platform};
use crate::error::Result;

/// The names in a list that semicolons separate.
pub fn names(list: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    list.split(|&byte| byte == b';').map(<[u8]>::trim_ascii).filter(|name| !name.is_empty())
}

pub fn kernels_of(device: &Device) -> impl Iterator<Item = Kernel<'static>> + Clone + use<> {
    device.driver_record().unwrap_or_default().built_in_kernels.iter()
}

/// The device's kernels as a program, if it has all that are listed.
#[cfg_attr(not(feature = "drivers"), expect(dead_code))]
pub fn find(device: &Device, list: &[u8]) -> Result<Option<Found>> {
    let has = |name| kernels_of(device).any(|kernel| kernel.name.as_bytes() == name);
    let in_bundle = |bundle: &'static Linked| {
        Some(Found {
            bundle,
            device: bundle.bundle.device_index(device.info.name)?,
            token: Token { source: Default::default(), id: Default::default() },
            step: Step::Build,
            kernels: device.driver_record()?.built_in_kernels,
            flushes_denormals: false,
            variables: 0,
        })
    };
    Ok(Platform::get()?
        .bundles
        .iter()
        .find_map(in_bundle)
        .filter(|_| names(list).next().is_some() && names(list).all(has)))
}
