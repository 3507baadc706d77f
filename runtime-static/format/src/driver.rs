//! What a driver gives the runtime, and what it gets: `clbake_driver.h`, and a trait over it.
//!
//! The runtime may call from any thread, but never twice at once for one device, and starts a launch
//! only when the last one is over. Between two calls of [`Driver::wait`] it may allocate, release,
//! read and write memory that the launch does not use.
//!
//! A driver registers by exporting its [`Table`] under the name that a device file gives:
//!
//! ```text
//! #[unsafe(export_name = "clbake_driver_mycore")]
//! static DRIVER: Table = Table::of::<MyCore>();
//! ```

use alloc::boxed::Box;
use core::cell::Cell;
use core::ffi::{CStr, c_char, c_int, c_void};
use core::fmt::{self, Write};
use core::{ptr, slice};

use crate::Digest;

pub const VERSION: u32 = 1;
pub const SYMBOL_PREFIX: &str = "clbake_driver_";
/// Of every buffer's address.
pub const ALIGN: u64 = 128;

/// Why a call did not succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// From [`Driver::wait`]: the launch goes on.
    Running = 1,
    /// From `allocate`, `load` and `launch`: the runtime makes room, and calls again.
    NoMemory = 2,
    /// An optional method is absent. From `launch`: the kernel did not start.
    Unsupported = 3,
    /// The call failed or the kernel trapped. The device is idle, and its memory and code stand.
    Failed = 4,
    /// Memory and code are gone. The runtime drops the driver, and opens another at next need.
    Lost = 5,
}

pub type Result<T = ()> = core::result::Result<T, Fault>;

/// A result as C returns it.
pub fn code_of(result: Result) -> c_int {
    result.err().map_or(0, |fault| fault as c_int)
}

/// The result that C returned. An unknown code is a failure.
pub fn result_of(code: c_int) -> Result {
    let known = [Fault::Running, Fault::NoMemory, Fault::Unsupported, Fault::Lost];
    let fault = known.into_iter().find(|&fault| fault as c_int == code);
    if code == 0 { Ok(()) } else { Err(fault.unwrap_or(Fault::Failed)) }
}

/// An open device. Dropping it closes the device, which frees all memory and code and ends any launch.
pub trait Driver: Send + Sized {
    /// Succeeds if the device is there; if not, it is not listed. Must not disturb it.
    fn probe(device: &'static Device) -> Result;

    /// For the first context, and after a loss.
    fn open(device: &'static Device) -> Result<Self>;

    /// An address that is a multiple of [`ALIGN`], and not 0. Needless after [`Device::set_heap`].
    fn allocate(&mut self, _bytes: u64) -> Result<u64> {
        Err(Fault::Unsupported)
    }

    fn release(&mut self, _address: u64) {}

    /// Returns when the bytes have arrived. Neither side need be aligned.
    fn write(&mut self, to: u64, from: &[u8]) -> Result;

    fn read(&mut self, to: &mut [u8], from: u64) -> Result;

    /// Takes a program's code, and gives [`Launch::code`].
    fn load(&mut self, image: &'static [u8]) -> Result<u64>;

    fn unload(&mut self, code: u64);

    /// Starts a kernel.
    fn launch(&mut self, launch: &Launch) -> Result;

    /// Gives the kernel's nanoseconds by the device's own clock, or 0 if it has none; or else
    /// [`Fault::Running`] after about `timeout_ns`.
    fn wait(&mut self, timeout_ns: u64) -> Result<u64>;

    /// Ends a launch that is over its time limit. If it cannot, the device counts as lost.
    fn stop(&mut self) -> Result {
        Err(Fault::Unsupported)
    }

    /// Within the device. The ranges do not overlap.
    fn copy(&mut self, _to: u64, _from: u64, _bytes: u64) -> Result {
        Err(Fault::Unsupported)
    }

    /// Lets the device use a buffer's host memory in place, until [`Self::release`].
    fn import(&mut self, _host: *mut u8, _bytes: usize) -> Result<u64> {
        Err(Fault::Unsupported)
    }

    /// Stands for `write` and `read` on imported memory: cleans or invalidates caches.
    fn sync(&mut self, _address: u64, _bytes: u64, _to_device: bool) -> Result {
        Ok(())
    }
}

/// `clbake_blob`.
#[repr(C)]
pub struct Blob {
    data: *const u8,
    pub bytes: u64,
    sha256: [u8; 32],
}

impl Blob {
    /// `data` is empty for a blob that stays outside the executable.
    pub fn new(data: &'static [u8], bytes: u64, digest: Digest) -> Self {
        let data = if data.len() as u64 == bytes { data.as_ptr() } else { ptr::null() };
        Self { data, bytes, sha256: digest.0 }
    }

    /// None for a blob that stays outside the executable, as `OUT/firmware/DIGEST.bin`.
    pub fn data(&self) -> Option<&'static [u8]> {
        // SAFETY: `new` keeps the pointer only for a lasting slice of this length.
        (!self.data.is_null()).then(|| unsafe { slice::from_raw_parts(self.data, self.bytes as usize) })
    }

    pub fn digest(&self) -> Digest {
        Digest(self.sha256)
    }
}

/// `clbake_device`.
#[repr(C)]
pub struct Device {
    state: Cell<*mut c_void>,
    /// For `probe` to set. It counts where the device file's limit is 0, as does `compute_units`.
    pub memory_bytes: Cell<u64>,
    pub compute_units: Cell<u32>,
    name: *const c_char,
    services: Services,
}

// SAFETY: only a driver's functions use the cells, and the runtime never runs two of them at once.
unsafe impl Sync for Device {}

/// The runtime's functions in a [`Device`].
#[repr(C)]
pub struct Services {
    pub setting: unsafe extern "C" fn(*const Device, *const c_char) -> *const c_char,
    pub blob: unsafe extern "C" fn(*const Device, *const c_char, *mut Blob) -> c_int,
    pub report: unsafe extern "C" fn(*const Device, *const c_char),
    pub set_heap: unsafe extern "C" fn(*const Device, u64, u64),
    pub heap_allocate: unsafe extern "C" fn(*const Device, u64, *mut u64) -> c_int,
    pub heap_release: unsafe extern "C" fn(*const Device, u64),
}

impl Device {
    /// # Safety
    /// The services accept this device wherever it is first used, and keep to `clbake_driver.h`.
    pub unsafe fn new(name: &'static CStr, services: Services) -> Self {
        let (memory_bytes, compute_units) = (Cell::new(0), Cell::new(0));
        Self { state: Cell::new(ptr::null_mut()), memory_bytes, compute_units, name: name.as_ptr(), services }
    }

    pub fn name(&self) -> &'static CStr {
        // SAFETY: `new` took it from a lasting C string.
        unsafe { CStr::from_ptr(self.name) }
    }

    /// `CLBAKE_DEVICE_KEY` from the environment, or else the key of `[driver.settings]`.
    pub fn setting(&self, key: &CStr) -> Option<&'static CStr> {
        // SAFETY: the service gives null or a lasting C string.
        unsafe { (self.services.setting)(self, key.as_ptr()).as_ref().map(|text| CStr::from_ptr(text)) }
    }

    /// A file of `[driver.blobs]`.
    pub fn blob(&self, name: &CStr) -> Option<Blob> {
        let mut blob = Blob::new(&[], 0, Digest::default());
        // SAFETY: the name is a C string, and the blob is writable.
        (unsafe { (self.services.blob)(self, name.as_ptr(), &mut blob) } == 0).then_some(blob)
    }

    /// Tells the user why a call fails, and gives `fault` back. A long text is cut off.
    pub fn report(&self, fault: Fault, text: fmt::Arguments) -> Fault {
        let mut line = Line { bytes: [0; _], length: 0 };
        _ = line.write_fmt(text);
        // SAFETY: a line's last byte stays a NUL.
        unsafe { (self.services.report)(self, line.bytes.as_ptr().cast()) };
        fault
    }

    /// For `open`: has the runtime keep buffers in this range.
    pub fn set_heap(&self, start: u64, bytes: u64) {
        // SAFETY: the service takes any range.
        unsafe { (self.services.set_heap)(self, start, bytes) }
    }

    /// A block of that range for the driver's own use, such as code. Closing frees them all.
    pub fn heap_allocate(&self, bytes: u64) -> Result<u64> {
        let mut address = 0;
        // SAFETY: the address is writable.
        result_of(unsafe { (self.services.heap_allocate)(self, bytes, &mut address) }).map(|()| address)
    }

    pub fn heap_release(&self, address: u64) {
        // SAFETY: the service ignores an address that it did not give.
        unsafe { (self.services.heap_release)(self, address) }
    }
}

struct Line {
    bytes: [u8; 1024],
    length: usize,
}

impl Write for Line {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let kept = text.len().min(self.bytes.len() - 1 - self.length);
        self.bytes[self.length..][..kept].copy_from_slice(&text.as_bytes()[..kept]);
        self.length += kept;
        Ok(())
    }
}

/// `clbake_launch`.
#[repr(C)]
pub struct Launch {
    /// What [`Driver::load`] gave for the kernel's program.
    pub code: u64,
    name: *const c_char,
    /// For an image that clbake linked, the kernel's offset in it.
    pub entry: u64,
    block: *const u8,
    block_bytes: usize,
    /// Where the kernel's [`crate::abi::Geometry`] is in the block, in the device's word size.
    pub geometry_offset: usize,
    pub local_size: [u64; 3],
    pub num_groups: [u64; 3],
    /// Memory for each work-group that runs at once, aligned to [`crate::abi::SCRATCH_ALIGN`].
    pub scratch_bytes: u64,
    /// Of the kernel's deepest calls, where LLVM's own back end made the code; or else 0.
    pub stack_bytes: u64,
    /// 1 if the application will look at the kernel's time.
    pub is_timed: c_int,
}

impl Launch {
    /// A launch whose other fields are 0.
    ///
    /// # Safety
    /// The name and the block outlive it.
    pub unsafe fn new(name: &CStr, block: &[u8]) -> Self {
        Self {
            code: 0,
            name: name.as_ptr(),
            entry: 0,
            block: block.as_ptr(),
            block_bytes: block.len(),
            geometry_offset: 0,
            local_size: [0; 3],
            num_groups: [0; 3],
            scratch_bytes: 0,
            stack_bytes: 0,
            is_timed: 0,
        }
    }

    /// The kernel's name, which is also its symbol.
    pub fn name(&self) -> &CStr {
        // SAFETY: as the caller of `new` promised.
        unsafe { CStr::from_ptr(self.name) }
    }

    /// The arguments as the kernel reads them, with device addresses, and then its geometry.
    pub fn block(&self) -> &[u8] {
        // SAFETY: as the caller of `new` promised.
        unsafe { slice::from_raw_parts(self.block, self.block_bytes) }
    }
}

type This = &'static Device;

/// `clbake_driver`. Only the runtime calls its functions, and in the order that the header gives.
#[repr(C)]
pub struct Table {
    pub version: u32,
    pub probe: Option<unsafe extern "C" fn(This) -> c_int>,
    pub open: Option<unsafe extern "C" fn(This) -> c_int>,
    pub close: Option<unsafe extern "C" fn(This)>,
    pub allocate: Option<unsafe extern "C" fn(This, u64, &mut u64) -> c_int>,
    pub release: Option<unsafe extern "C" fn(This, u64)>,
    pub write: Option<unsafe extern "C" fn(This, u64, *const u8, usize) -> c_int>,
    pub read: Option<unsafe extern "C" fn(This, *mut u8, u64, usize) -> c_int>,
    pub load: Option<unsafe extern "C" fn(This, *const u8, usize, &mut u64) -> c_int>,
    pub unload: Option<unsafe extern "C" fn(This, u64)>,
    pub launch: Option<unsafe extern "C" fn(This, &Launch) -> c_int>,
    pub wait: Option<unsafe extern "C" fn(This, u64, &mut u64) -> c_int>,
    pub stop: Option<unsafe extern "C" fn(This) -> c_int>,
    pub copy: Option<unsafe extern "C" fn(This, u64, u64, u64) -> c_int>,
    pub import: Option<unsafe extern "C" fn(This, *mut u8, usize, &mut u64) -> c_int>,
    pub sync: Option<unsafe extern "C" fn(This, u64, u64, c_int) -> c_int>,
}

/// A C function that hands an open device's driver to `$body`.
macro_rules! method {
    (|$driver:ident $(, $name:ident: $type:ty)*| $(-> $result:ty)? $body:block) => {{
        unsafe extern "C" fn call<D: Driver>(device: This $(, $name: $type)*) $(-> $result)? {
            // SAFETY: `open` left a `D` in the state, no other call is under way, and each pointer
            // comes with the length of what it points at.
            unsafe {
                let $driver = &mut *device.state.get().cast::<D>();
                $body
            }
        }
        Some(call::<D>)
    }};
}

fn answer(result: Result<u64>, place: &mut u64) -> c_int {
    code_of(result.map(|value| *place = value))
}

impl Table {
    pub const fn of<D: Driver>() -> Self {
        extern "C" fn probe<D: Driver>(device: This) -> c_int {
            code_of(D::probe(device))
        }
        extern "C" fn open<D: Driver>(device: This) -> c_int {
            let opened = D::open(device).and_then(|driver| try_box(driver).ok_or(Fault::NoMemory));
            code_of(opened.map(|driver| device.state.set(Box::into_raw(driver).cast())))
        }
        Self {
            version: VERSION,
            probe: Some(probe::<D>),
            open: Some(open::<D>),
            close: method!(|driver| { drop(Box::from_raw(driver)) }),
            allocate: method!(|driver, bytes: u64, address: &mut u64| -> c_int {
                answer(driver.allocate(bytes), address)
            }),
            release: method!(|driver, address: u64| { driver.release(address) }),
            write: method!(|driver, to: u64, from: *const u8, bytes: usize| -> c_int {
                code_of(driver.write(to, slice::from_raw_parts(from, bytes)))
            }),
            read: method!(|driver, to: *mut u8, from: u64, bytes: usize| -> c_int {
                code_of(driver.read(slice::from_raw_parts_mut(to, bytes), from))
            }),
            load: method!(|driver, image: *const u8, bytes: usize, code: &mut u64| -> c_int {
                answer(driver.load(slice::from_raw_parts(image, bytes)), code)
            }),
            unload: method!(|driver, code: u64| { driver.unload(code) }),
            launch: method!(|driver, launch: &Launch| -> c_int { code_of(driver.launch(launch)) }),
            wait: method!(|driver, timeout_ns: u64, busy_ns: &mut u64| -> c_int {
                answer(driver.wait(timeout_ns), busy_ns)
            }),
            stop: method!(|driver| -> c_int { code_of(driver.stop()) }),
            copy: method!(|driver, to: u64, from: u64, bytes: u64| -> c_int {
                code_of(driver.copy(to, from, bytes))
            }),
            import: method!(|driver, host: *mut u8, bytes: usize, address: &mut u64| -> c_int {
                answer(driver.import(host, bytes), address)
            }),
            sync: method!(|driver, address: u64, bytes: u64, to_device: c_int| -> c_int {
                code_of(driver.sync(address, bytes, to_device != 0))
            }),
        }
    }
}

/// `Box::new`, but for its abort.
pub fn try_box<T>(value: T) -> Option<Box<T>> {
    if size_of::<T>() == 0 {
        return Some(Box::new(value));
    }
    // SAFETY: the layout is not empty.
    let place = unsafe { alloc::alloc::alloc(core::alloc::Layout::new::<T>()) }.cast::<T>();
    if place.is_null() {
        return None;
    }
    // SAFETY: `place` is a fresh allocation with the layout of `T`, as `Box` asks.
    unsafe {
        place.write(value);
        Some(Box::from_raw(place))
    }
}
