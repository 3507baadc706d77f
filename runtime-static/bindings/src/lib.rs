//! clbake's runtime for `no_std` firmware, whose build script links it through `clbake::Build`.
//!
//! Call [`init`] once, then make a [`Queue`]. For the rest of OpenCL, declare the C function and pass
//! it an object's `handle()`.

#![no_std]

mod objects;
pub mod sys;

use core::fmt;
use core::mem::MaybeUninit;
use core::ptr;

pub use objects::{Buffer, Event, Kernel, Program, Queue};

/// One of OpenCL's error codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub i32);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "OpenCL error {}", self.0)
    }
}

impl core::error::Error for Error {}

pub type Result<T = ()> = core::result::Result<T, Error>;

fn check(code: i32) -> Result {
    if code < 0 { Err(Error(code)) } else { Ok(()) }
}

/// Memory that the runtime keeps for good.
pub type Region = &'static mut [MaybeUninit<u8>];

/// The hooks of `clbake_board`, which `clbake.h` describes. One task on one core needs none.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Hooks {
    pub enter_critical: Option<unsafe extern "C" fn() -> usize>,
    pub leave_critical: Option<unsafe extern "C" fn(state: usize)>,
    pub wait: Option<extern "C" fn()>,
    pub wake: Option<extern "C" fn()>,
    pub now_ns: Option<extern "C" fn() -> u64>,
    pub log: Option<unsafe extern "C" fn(text: *const u8, length: usize)>,
}

fn parts(region: Option<Region>) -> (*mut u8, usize) {
    region.map_or((ptr::null_mut(), 0), |region| (region.as_mut_ptr().cast(), region.len()))
}

/// Starts the runtime. Without a `scratch` region, kernels' scratch comes from the heap.
///
/// # Safety
/// The hooks do what `clbake.h` says. If several tasks or cores call the runtime, there is a critical section.
pub unsafe fn init(heap: Region, scratch: Option<Region>, hooks: Hooks) -> Result {
    let ((heap, heap_bytes), (scratch, scratch_bytes)) = (parts(Some(heap)), parts(scratch));
    let board = sys::Board { size: size_of::<sys::Board>(), heap, heap_bytes, scratch, scratch_bytes, hooks };
    // SAFETY: both regions are given up for ever, and the runtime copies the rest.
    check(unsafe { sys::clbake_init(&board) })
}

/// Makes the calling core or task a worker, after [`init`].
pub fn work(scratch: Option<Region>) -> ! {
    let (scratch, bytes) = parts(scratch);
    // SAFETY: the region is given up for ever.
    unsafe { sys::clbake_work(scratch, bytes) }
}

/// Runs at most `max_groups` work-groups, and says whether a command is still ready.
pub fn poll(max_groups: usize) -> bool {
    sys::clbake_poll(max_groups) != 0
}

/// The hash of a linked bundle, as `clbake inspect` shows it. The default bundle is number 0.
pub fn bundle_hash(bundle: usize) -> Result<[u8; 32]> {
    let mut hash = [0; 32];
    // SAFETY: a hash has 32 bytes.
    check(unsafe { sys::clbake_get_hash(bundle, hash.as_mut_ptr()) }).map(|()| hash)
}
