//! A device behind the public driver interface, with memory and code of its own.

mod heap;
mod launch;
mod memory;
mod services;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ffi::{CStr, c_int};
use core::fmt;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};

use clbake_format::abi::Geometry;
use clbake_format::bundle::{self, Code};
use clbake_format::driver::{self, Fault, Table};
use clbake_format::linked::Linked;

use self::heap::Heap;
pub use self::memory::Block;
use super::cpu::{Cpu, tiling};
use super::{Driver, Effort, Runner, Ticket, Work};
use crate::error::{Error, Result};
use crate::fallible::{boxed, concat};
use crate::os;
use crate::sync::{Domain, Locked, Turns};

/// Counts from 1, and rises in the child of each `fork`.
pub static PROCESS: AtomicU32 = AtomicU32::new(1);

/// See [`clbake_format::linked::DRIVERS_SYMBOL`].
#[unsafe(export_name = "clbake_runtime_with_drivers_abi_1")]
static RUNTIME_ABI: u8 = 0;

#[repr(C)]
pub struct Accelerator {
    /// First, so that the services find the rest.
    face: driver::Device,
    table: &'static Table,
    info: bundle::Device<'static>,
    pub record: bundle::Driver<'static>,
    is_quiet: AtomicBool,
    heap: Locked<Heap>,
    /// Held for each call of the driver.
    state: Turns<State>,
    /// Rises each time that the device is closed.
    session: AtomicU32,
    /// The [`PROCESS`] that has contexts for it, or 0.
    user: AtomicU32,
}

#[derive(Default)]
struct State {
    is_open: bool,
    contexts: usize,
    /// Each loaded image's address and the driver's name for it, the least recently used first.
    code: Vec<(usize, u64)>,
}

/// The device from one opening to its closing. Calls fail once that is over.
#[derive(Clone, Copy)]
pub struct Session {
    pub device: &'static Accelerator,
    number: u32,
}

impl Accelerator {
    /// Gives none for a device that is absent. Unless `is_quiet`, the user learns why.
    pub fn probe(
        linked: &Linked,
        info: bundle::Device<'static>,
        record: bundle::Driver<'static>,
        is_quiet: bool,
    ) -> Result<Option<&'static Self>> {
        let name = CStr::from_bytes_until_nul(concat(&[info.name.as_bytes(), b"\0"])?.leak());
        let table = match checked_table(linked, &record) {
            Ok(table) => table,
            Err(problem) => {
                tell(&info, format_args!("the driver `{}` {problem}", record.name));
                return Ok(None);
            }
        };
        let device: &Self = Box::leak(boxed(Self {
            // SAFETY: the face is the start of an accelerator, as the services need.
            face: unsafe { driver::Device::new(name.unwrap_or_default(), services::SERVICES) },
            table,
            info,
            record,
            is_quiet: is_quiet.into(),
            heap: Locked::new(Domain::Memory, Heap::default()),
            state: Turns::new(State::default()),
            session: AtomicU32::new(0),
            user: AtomicU32::new(0),
        })?);
        // SAFETY: nothing else knows the device yet.
        let is_present = outcome(table.probe.map(|probe| unsafe { probe(&device.face) })).is_ok();
        if !is_present {
            device.tell(format_args!("not listed, as its driver does not find it"));
        }
        device.is_quiet.store(false, SeqCst);
        Ok(is_present.then_some(device))
    }

    pub fn tell(&self, text: fmt::Arguments) {
        if !self.is_quiet.load(SeqCst) {
            tell(&self.info, text);
        }
    }

    /// Whether it was in use at a `fork`. The child must then take none of its locks.
    pub fn is_inherited(&self) -> bool {
        ![0, PROCESS.load(SeqCst)].contains(&self.user.load(SeqCst))
    }

    pub fn require_own(&self) -> driver::Result {
        if !self.is_inherited() {
            return Ok(());
        }
        self.tell(format_args!("it belongs to the process that forked this one"));
        Err(Fault::Failed)
    }

    /// Counts a new context, and opens the device for the first.
    pub fn attach(&'static self) -> Result {
        let attach = |state: &mut State| {
            self.open(state)?;
            state.contexts += 1;
            self.user.store(PROCESS.load(SeqCst), SeqCst);
            Ok(())
        };
        self.require_own().and_then(|()| self.state.with(attach)).map_err(|_| Error::DeviceNotAvailable)
    }

    pub fn detach(&'static self) {
        if self.is_inherited() {
            return;
        }
        self.state.with(|state| {
            state.contexts -= 1;
            if state.contexts == 0 {
                self.close(state);
                self.user.store(0, SeqCst);
            }
        });
    }

    /// The present session, which is a new one after a loss.
    pub fn session(&'static self) -> driver::Result<Session> {
        self.state.with(|state| self.open(state))
    }

    fn open(&'static self, state: &mut State) -> driver::Result<Session> {
        // SAFETY: the state's lock is held, and the device is closed.
        if !state.is_open && outcome(self.table.open.map(|open| unsafe { open(&self.face) })).is_err() {
            self.heap.with(Heap::clear);
            self.tell(format_args!("its driver cannot open it"));
            return Err(Fault::Failed);
        }
        state.is_open = true;
        Ok(Session { device: self, number: self.session.load(SeqCst) })
    }

    fn close(&'static self, state: &mut State) {
        if core::mem::take(&mut state.is_open) {
            self.session.fetch_add(1, SeqCst);
            // SAFETY: the state's lock is held, and the device was open.
            self.table.close.inspect(|close| unsafe { close(&self.face) });
            state.code.clear();
            self.heap.with(Heap::clear);
        }
    }
}

impl Session {
    pub fn is_over(self) -> bool {
        self.device.session.load(SeqCst) != self.number
    }

    /// Runs `calls` while the device is open and no other call is under way.
    fn call<T>(
        self,
        calls: impl FnOnce(&Table, &'static driver::Device, &mut State) -> driver::Result<T>,
    ) -> driver::Result<T> {
        let device = self.device;
        device.require_own()?;
        device.state.with(|state| {
            if self.is_over() {
                return Err(Fault::Lost);
            }
            let result = calls(device.table, &device.face, state);
            if matches!(result, Err(Fault::Lost)) {
                device.tell(format_args!("it is lost with all its memory, and is reset when next used"));
                device.close(state);
            }
            result
        })
    }
}

/// The result of a function that may be absent.
fn outcome(code: Option<c_int>) -> driver::Result {
    code.map_or(Err(Fault::Unsupported), driver::result_of)
}

fn tell(device: &bundle::Device, text: fmt::Arguments) {
    if let Ok(line) = crate::fallible::text_of(&format_args!("clbake: device `{}`: {text}\n", device.name)) {
        os::warn(&line);
    }
}

enum Unfit {
    OtherVersion(u32),
    Lacks(&'static str),
}

impl fmt::Display for Unfit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::OtherVersion(version) => write!(
                out,
                "was built for version {version} of the driver interface, and this runtime has version {}\n  \
                 help: build it again with this clbake's clbake_driver.h",
                driver::VERSION
            ),
            Self::Lacks(function) => write!(out, "has no `{function}`, which every driver needs"),
        }
    }
}

fn checked_table(linked: &Linked, record: &bundle::Driver) -> core::result::Result<&'static Table, Unfit> {
    let address = linked.address(record.table).ok_or(Unfit::Lacks("table"))?;
    // SAFETY: the bundler put a driver's symbol there, and every version's table starts with its number.
    let version = unsafe { address.cast::<u32>().read() };
    if version != driver::VERSION {
        return Err(Unfit::OtherVersion(version));
    }
    // SAFETY: a table of this version is a constant of this type.
    let table = unsafe { &*address.cast::<Table>() };
    let needed = [
        ("probe", table.probe.is_some()),
        ("open", table.open.is_some()),
        ("close", table.close.is_some()),
        ("write", table.write.is_some()),
        ("read", table.read.is_some()),
        ("load", table.load.is_some()),
        ("unload", table.unload.is_some()),
        ("launch", table.launch.is_some()),
        ("wait", table.wait.is_some()),
        ("release", table.release.is_some() || (table.allocate.is_none() && table.import.is_none())),
    ];
    needed.iter().find(|(_, is_there)| !is_there).map_or(Ok(table), |(name, _)| Err(Unfit::Lacks(name)))
}

/// Its transfers work on the host's copies of buffers, and so are the CPU's.
impl Driver for Accelerator {
    fn compute_units(&self) -> usize {
        self.face.compute_units.get().max(1) as usize
    }

    fn memory_bytes(&self) -> u64 {
        self.face.memory_bytes.get()
    }

    fn choose_variant(&self, _: &bundle::Device) -> Option<usize> {
        Some(0)
    }

    fn explain_unavailable(&self, _: &bundle::Device) {}

    fn plan(&self, code: &Code, local: Option<[usize; 3]>, _: usize, geometry: &mut Geometry) {
        let units =
            if self.info.compute_units == 0 { self.compute_units() } else { self.info.compute_units as _ };
        // Hardware threads keep the application's own groups, which may be tuned for them.
        let kept = local.filter(|_| self.record.lockstep != 0);
        geometry.local_size =
            kept.unwrap_or_else(|| tiling::choose(code, geometry.global_size, local, units));
        geometry.num_groups = tiling::group_counts(geometry.global_size, geometry.local_size);
    }

    fn size_up(&self, work: &Work) -> Effort {
        Cpu.size_up(work)
    }

    fn run(&self, work: &Work, ticket: Ticket, runner: &mut Runner) -> Result {
        Cpu.run(work, ticket, runner)
    }
}
