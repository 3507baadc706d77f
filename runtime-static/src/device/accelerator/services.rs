//! What a driver may ask of the runtime.

use core::ffi::{CStr, c_char, c_int};
use core::ptr;

use clbake_format::driver::{self, Blob, Fault, Services, code_of};

use super::Accelerator;
use crate::fallible::concat;
use crate::os;

pub const SERVICES: Services = Services { setting, blob, report, set_heap, heap_allocate, heap_release };

impl Accelerator {
    /// The text is followed by a NUL.
    pub(super) fn setting(&self, key: &[u8]) -> Option<&'static [u8]> {
        let mut variable = concat(&[b"CLBAKE_", self.info.name.as_bytes(), b"_", key, b"\0"]).ok()?;
        for byte in variable.iter_mut().filter(|byte| **byte != 0) {
            *byte = if byte.is_ascii_alphanumeric() { byte.to_ascii_uppercase() } else { b'_' };
        }
        os::environment(CStr::from_bytes_until_nul(&variable).ok()?).or_else(|| {
            let setting = self.record.settings.iter().find(|setting| setting.key.as_bytes() == key)?;
            setting.value.as_bytes().strip_suffix(b"\0")
        })
    }
}

/// # Safety
/// The driver passes the device that it was given, as it does to each function below.
unsafe fn owner(face: *const driver::Device) -> &'static Accelerator {
    // SAFETY: the face is the first field of an accelerator, and those last for ever.
    unsafe { &*face.cast() }
}

unsafe extern "C" fn setting(face: *const driver::Device, key: *const c_char) -> *const c_char {
    // SAFETY: the driver passes its device and a C string.
    let value = unsafe { owner(face).setting(CStr::from_ptr(key).to_bytes()) };
    value.map_or(ptr::null(), |value| value.as_ptr().cast())
}

unsafe extern "C" fn blob(face: *const driver::Device, name: *const c_char, place: *mut Blob) -> c_int {
    // SAFETY: the driver passes its device, a C string and room for a blob.
    unsafe {
        let name = CStr::from_ptr(name).to_bytes();
        let found = owner(face).record.blobs.iter().find(|blob| blob.name.as_bytes() == name);
        code_of(
            found.map(|blob| place.write(Blob::new(blob.data, blob.bytes, blob.digest))).ok_or(Fault::Failed),
        )
    }
}

unsafe extern "C" fn report(face: *const driver::Device, text: *const c_char) {
    // SAFETY: the driver passes its device and a C string.
    let (device, text) = unsafe { (owner(face), CStr::from_ptr(text).to_bytes()) };
    device.tell(format_args!("{}", text.utf8_chunks().next().map_or("", |chunk| chunk.valid())));
}

unsafe extern "C" fn set_heap(face: *const driver::Device, start: u64, bytes: u64) {
    // SAFETY: the driver passes its device.
    unsafe { owner(face) }.heap.with(|heap| heap.range = Some(start..start.saturating_add(bytes)));
}

unsafe extern "C" fn heap_allocate(face: *const driver::Device, bytes: u64, place: *mut u64) -> c_int {
    // SAFETY: the driver passes its device and room for an address.
    unsafe { code_of(owner(face).heap.with(|heap| heap.allocate(bytes)).map(|address| place.write(address))) }
}

unsafe extern "C" fn heap_release(face: *const driver::Device, address: u64) {
    // SAFETY: the driver passes its device.
    unsafe { owner(face) }.heap.with(|heap| heap.release(address));
}
