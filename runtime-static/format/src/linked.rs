//! How the linker ties bundles to the runtime.
//!
//! Each bundle puts one [`Link`] in the section [`SECTION`], under the name `clbake_bundle_NAME`
//! and the weak name [`DEFAULT_SYMBOL`]. The runtime refers to the weak name, so that the first
//! archive's bundle is linked with no flag, and finds all bundles by the section's bounds. A link
//! holds only relative addresses, so the loader has nothing to relocate however many kernels there are.

use crate::abi::KernelFn;
use crate::bundle::Bundle;

pub const SECTION: &str = "clbake_bundles";
pub const BUNDLE_SYMBOL_PREFIX: &str = "clbake_bundle_";
pub const DEFAULT_SYMBOL: &str = "clbake_default_bundle_abi_1";
/// The runtime defines this and each bundle refers to it, so that another version does not link.
pub const RUNTIME_SYMBOL: &str = "clbake_runtime_abi_1";
/// Stands for that in a bundle with drivers, since only some runtimes can run those.
pub const DRIVERS_SYMBOL: &str = "clbake_runtime_with_drivers_abi_1";
/// The runtime's formatter, where there is no operating system.
pub const PRINTF_SYMBOL: &str = "clbake_printf";

/// An address, as its distance from this value.
#[repr(transparent)]
struct Relative(i32);

impl Relative {
    fn address(&self) -> *const u8 {
        let here = core::ptr::from_ref(self).addr();
        core::ptr::with_exposed_provenance(here.wrapping_add_signed(self.0 as isize))
    }
}

/// Where a bundle lies. Only the bundler's assembly makes one, so its addresses can be trusted.
#[repr(C)]
pub struct Link {
    tables: Relative,
    table_bytes: u32,
    /// An array of [`Relative`].
    functions: Relative,
    function_count: u32,
    runtime: Relative,
    /// [`PRINTF_SYMBOL`] if a kernel needs it, or else 0.
    printf: Relative,
}

impl Link {
    pub fn open(&'static self) -> Linked {
        // SAFETY: the bundler points both fields at read-only arrays of the stated lengths, in the
        // same object as `self`, which lives for ever.
        let (tables, functions) = unsafe {
            (
                core::slice::from_raw_parts(self.tables.address(), self.table_bytes as usize),
                core::slice::from_raw_parts(self.functions.address().cast(), self.function_count as usize),
            )
        };
        Linked { bundle: Bundle::open_unchecked(tables), functions }
    }
}

/// A bundle with its code.
#[derive(Clone, Copy)]
pub struct Linked {
    pub bundle: Bundle<'static>,
    functions: &'static [Relative],
}

impl Linked {
    /// The address of a kernel, or of the table that [`crate::bundle::Driver::table`] stands for.
    pub fn address(&self, index: u32) -> Option<*const u8> {
        self.functions.get(index as usize).map(Relative::address)
    }

    /// The function that [`crate::bundle::Code::function`] stands for.
    pub fn function(&self, index: u32) -> Option<KernelFn> {
        let address = self.address(index)?;
        // SAFETY: the bundler gives such numbers only to kernels, and every kernel has this signature.
        Some(unsafe { core::mem::transmute::<*const u8, KernelFn>(address) })
    }
}

impl AsRef<Bundle<'static>> for Linked {
    fn as_ref(&self) -> &Bundle<'static> {
        &self.bundle
    }
}

impl<'a> AsRef<Bundle<'a>> for Bundle<'a> {
    fn as_ref(&self) -> &Self {
        self
    }
}

#[cfg(feature = "linked")]
#[unsafe(export_name = "clbake_runtime_abi_1")]
static RUNTIME_ABI: u8 = 0;

/// Every bundle in this executable or library, the default one first.
#[cfg(feature = "linked")]
pub fn bundles() -> impl Iterator<Item = Linked> + Clone {
    links().map(Link::open)
}

/// The formatter, if any bundle names it.
#[cfg(feature = "linked")]
pub fn printf() -> Option<crate::abi::PrintfFn> {
    let address = links().find(|link| link.printf.0 != 0)?.printf.address();
    // SAFETY: the bundler points this field only at `PRINTF_SYMBOL`, which has this signature.
    Some(unsafe { core::mem::transmute::<*const u8, crate::abi::PrintfFn>(address) })
}

#[cfg(feature = "linked")]
fn links() -> impl Iterator<Item = &'static Link> + Clone {
    unsafe extern "C" {
        static clbake_default_bundle_abi_1: Link;
        static __start_clbake_bundles: [Link; 0];
        static __stop_clbake_bundles: [Link; 0];
    }
    let default = (&raw const clbake_default_bundle_abi_1).expose_provenance();
    let start = (&raw const __start_clbake_bundles).expose_provenance();
    let stop = (&raw const __stop_clbake_bundles).expose_provenance();
    // The optimiser takes differently named statics for different objects.
    let [default, start, stop] = core::hint::black_box([default, start, stop]);
    let others = (start..stop).step_by(size_of::<Link>()).filter(move |&address| address != default);
    core::iter::once(default).chain(others).map(|address| {
        // SAFETY: the section holds nothing but links, which are read-only and never unloaded.
        unsafe { &*core::ptr::with_exposed_provenance::<Link>(address) }
    })
}
