//! The platform, and the choice of its devices.

use alloc::vec::Vec;

use super::info::{Answer, version};
use super::pointer::{In, Out};
use super::{Status, code, status};
use crate::cl;
use crate::core::object::{Handle, Ref};
use crate::core::platform::{Device, Platform};
use crate::error::{Error, Result, require};
use crate::fallible::collect;

pub const VERSION: &str = concat!("OpenCL 3.0 clbake ", env!("CARGO_PKG_VERSION"));
const EXTENSIONS: &str = if cfg!(feature = "icd") { "cl_khr_icd" } else { "" };

/// A null handle stands for the only platform.
pub fn platform_or_default(handle: Handle<Platform>) -> Result<&'static Ref<Platform>> {
    let platform = Platform::get()?;
    require(handle.is_null() || handle.address() == platform.handle().address(), Error::InvalidPlatform)?;
    Ok(platform)
}

pub fn profile(is_embedded: bool) -> &'static str {
    if is_embedded { "EMBEDDED_PROFILE" } else { "FULL_PROFILE" }
}

/// The first device is the default one.
pub fn devices_of_type(platform: &Platform, wanted: u64) -> Result<Vec<Ref<Device>>> {
    const KNOWN: u64 = (cl::DEVICE_TYPE_CUSTOM << 1) - 1;
    require(
        wanted == cl::DEVICE_TYPE_ALL || (wanted != 0 && wanted & !KNOWN == 0),
        Error::InvalidDeviceType,
    )?;
    let is_wanted = |&(index, device): &(usize, &Ref<Device>)| match wanted {
        cl::DEVICE_TYPE_ALL => device.info.device_type != cl::DEVICE_TYPE_CUSTOM,
        _ => wanted & device.info.device_type != 0 || (index == 0 && wanted & cl::DEVICE_TYPE_DEFAULT != 0),
    };
    let devices =
        collect(platform.devices.iter().enumerate().filter(is_wanted).map(|(_, device)| Ok(device.clone())))?;
    #[cfg(feature = "record")]
    crate::record::mark(if devices.is_empty() { "wrong-type" } else { "found-device" });
    require(!devices.is_empty(), Error::DeviceNotFound).and(Ok(devices))
}

fn check_room<T: Copy>(room: u32, list: Out<T>, count: Out<u32>) -> Result {
    require(if list.is_null() { !count.is_null() } else { room > 0 }, Error::InvalidValue)
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformIDs(room: u32, platforms: Out<Handle<Platform>>, count: Out<u32>) -> Status {
    status(|| {
        check_room(room, platforms, count)?;
        #[cfg(feature = "record")]
        crate::record::mark("reached");
        platforms.set(Platform::get()?.handle());
        count.set(1);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (platform, answer) = (platform_or_default(platform)?, Answer { room, value, size });
        match name {
            cl::PLATFORM_PROFILE => {
                answer.text(profile(platform.devices.iter().all(|device| device.info.embedded_profile)))
            }
            cl::PLATFORM_VERSION => answer.text(VERSION),
            cl::PLATFORM_NUMERIC_VERSION => answer.uint(version(3, 0)),
            cl::PLATFORM_NAME | cl::PLATFORM_VENDOR => answer.text("clbake"),
            cl::PLATFORM_EXTENSIONS => answer.text(EXTENSIONS),
            cl::PLATFORM_EXTENSIONS_WITH_VERSION => answer.versioned(EXTENSIONS, |_| version(1, 0)),
            cl::PLATFORM_HOST_TIMER_RESOLUTION => answer.ulong(1),
            cl::PLATFORM_ICD_SUFFIX_KHR if cfg!(feature = "icd") => answer.text("CLBAKE"),
            _ => Err(Error::InvalidValue),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetDeviceIDs(
    platform: Handle<Platform>,
    device_type: u64,
    room: u32,
    devices: Out<Handle<Device>>,
    count: Out<u32>,
) -> Status {
    status(|| {
        let platform = platform_or_default(platform)?;
        check_room(room, devices, count)?;
        let found = devices_of_type(platform, device_type).inspect_err(|_| count.set(0))?;
        for (index, device) in found.iter().take(room as usize).enumerate() {
            devices.set_at(index, device.handle());
        }
        count.set(found.len() as u32);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clUnloadCompiler() -> Status {
    code(Ok(()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> Status {
    code(platform.get().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetExtensionFunctionAddress(name: In<u8>) -> *const () {
    match name.text() {
        #[cfg(feature = "icd")]
        Some(b"clIcdGetPlatformIDsKHR") => clGetPlatformIDs as _,
        // Some loaders ask for this one in the same way.
        Some(b"clGetPlatformInfo") if cfg!(feature = "icd") => clGetPlatformInfo as _,
        #[cfg(not(target_os = "none"))]
        Some(b"clbake_configure") => super::workers::clbake_configure as _,
        #[cfg(not(target_os = "none"))]
        Some(b"clCreateProgramWithILKHR") => super::spirv::clCreateProgramWithIL as _,
        Some(b"clbake_get_hash") => super::control::clbake_get_hash as _,
        Some(b"clbake_poll") => super::control::clbake_poll as _,
        _ => core::ptr::null(),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: In<u8>,
) -> *const () {
    platform.get().map_or(core::ptr::null(), |_| clGetExtensionFunctionAddress(name))
}
