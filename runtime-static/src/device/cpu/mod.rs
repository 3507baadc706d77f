//! The driver for the processor that the application runs on.

mod arch;
#[cfg(target_os = "none")]
mod bare;
#[cfg(not(target_os = "none"))]
pub mod pool;
mod printf;
#[cfg(not(target_os = "none"))]
mod runner;
#[cfg(not(target_os = "none"))]
pub mod team;
pub(super) mod tiling;
mod transfer;

use core::ops::Range;
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};

use clbake_format::abi::{self, Geometry};
use clbake_format::bundle::{self, Code};

#[cfg(target_os = "none")]
use self::bare::runner;
#[cfg(target_os = "none")]
pub use self::bare::{pool, team};
pub use self::runner::Runner;
#[cfg(feature = "drivers")]
pub use self::{printf::records::print_records, runner::MIN_STACK_BYTES};
use super::{Driver, Effort, Launch, Ticket, Work};
use crate::error::{Error, Result, require};
use crate::os;

pub struct Cpu;

/// Independent units of work, numbered so that neighbours touch neighbouring memory.
pub struct Job<'a> {
    pub ticket: Ticket<'a>,
    /// A guess at one unit's time in picoseconds; `u64::MAX` if there is none.
    #[cfg_attr(target_os = "none", expect(dead_code, reason = "nothing is timed there"))]
    pub unit_ps: u64,
    /// Set for kernels, which run through [`Runner::enter`].
    pub needs: Option<Needs>,
    pub body: &'a dyn Fn(Range<usize>, *mut u8),
}

/// What one kernel asks of the thread that runs it.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub scratch_bytes: usize,
    pub flushes_denormals: bool,
}

impl Driver for Cpu {
    fn compute_units(&self) -> usize {
        pool::threads()
    }

    fn memory_bytes(&self) -> u64 {
        os::memory_bytes()
    }

    fn choose_variant(&self, device: &bundle::Device) -> Option<usize> {
        if os::IS_BARE {
            // The processor cannot be asked, and the last variant needs least.
            return device.variants.len().checked_sub(1);
        }
        let ceiling = os::environment(c"CLBAKE_MAX_ISA");
        let first = device.variants.iter().position(|variant| Some(variant.name.as_bytes()) == ceiling);
        device.variants.iter().enumerate().position(|(index, variant)| {
            index >= first.unwrap_or(0) && variant.requires.split_ascii_whitespace().all(arch::has_feature)
        })
    }

    fn explain_unavailable(&self, device: &bundle::Device) {
        if os::IS_BARE {
            return;
        }
        let least = device.variants.iter().last().map_or("", |variant| variant.requires);
        let missing = least.split_ascii_whitespace().filter(|name| !arch::has_feature(name));
        let start = ["clbake: the kernels were baked for `", device.name, "`, but this processor lacks"];
        let help = "\n  help: bake them again with a --device that fits; `clbake devices` lists them\n";
        let text = start.into_iter().chain(missing.flat_map(|name| [" ", name])).chain([help]);
        text.for_each(|piece| os::warn(piece.as_bytes()));
    }

    fn plan(&self, code: &Code, local: Option<[usize; 3]>, buffer_bytes: usize, geometry: &mut Geometry) {
        let global = geometry.global_size;
        geometry.local_size = tiling::choose(code, global, local, pool::threads());
        geometry.num_groups = tiling::group_counts(global, geometry.local_size);
        if code.launch_flags as usize & abi::launch::STREAMING != 0 && exceeds_cache(buffer_bytes) {
            geometry.flags |= abi::launch::STREAMING;
        }
    }

    fn size_up(&self, work: &Work) -> Effort {
        match work {
            Work::Nothing => Effort::default(),
            Work::Call(_) => Effort { units: 1, unit_ps: u64::MAX },
            // Nothing is timed there, so all work is worth a worker.
            Work::Transfer(transfer) if os::IS_BARE => {
                Effort { units: transfer::units(transfer), unit_ps: u64::MAX }
            }
            Work::Transfer(transfer) => {
                Effort { units: transfer::units(transfer), unit_ps: transfer::unit_ps(transfer) }
            }
            Work::Launch(launch) => {
                let units = launch.geometry.num_groups.iter().product();
                let unit_ps = match item_ps(launch).load(Relaxed) {
                    _ if os::IS_BARE => u64::MAX,
                    0 if units > 1 => u64::MAX,
                    known => u64::from(known).saturating_mul(group_items(launch)),
                };
                Effort { units, unit_ps }
            }
        }
    }

    fn run(&self, work: &Work, ticket: Ticket, runner: &mut Runner) -> Result {
        let unit_ps = self.size_up(work).unit_ps;
        match work {
            Work::Nothing => Ok(()),
            Work::Call(call) => {
                call();
                Ok(())
            }
            Work::Transfer(transfer) => {
                let streaming = exceeds_cache(transfer.bytes().saturating_mul(2));
                let body = &|units, _| transfer::run(transfer, units, streaming);
                team::run(&Job { ticket, unit_ps, needs: None, body }, runner).map(drop)
            }
            Work::Launch(launch) => run_kernel(launch, ticket, unit_ps, runner),
        }
    }
}

fn run_kernel(launch: &Launch, ticket: Ticket, unit_ps: u64, runner: &mut Runner) -> Result {
    let Launch { variables, scratch_bytes, .. } = *launch;
    let (version, args) = (abi::CONTEXT_VERSION, launch.arguments);
    let (printf, fail) = (Some(printf::ENTRY), Some(printf::fail as _));
    let services = abi::Context { version, printf, variables, scratch_bytes, args, fail };
    let context = printf::Context { services, has_failed: AtomicBool::new(false) };
    let body = &|groups: Range<usize>, scratch| {
        // SAFETY: the arguments, the geometry and the scratch were made for this very function.
        let status = unsafe {
            let context = (&raw const context).cast();
            (launch.function)(args, &launch.geometry, groups.start, groups.end, scratch, context)
        };
        if status != abi::STATUS_OK {
            context.has_failed.store(true, Relaxed);
        }
        if launch.geometry.flags & abi::launch::STREAMING != 0 {
            arch::finish_streaming();
        }
    };
    let needs = Needs { scratch_bytes: launch.scratch_bytes, flushes_denormals: launch.flushes_denormals };
    let job = Job { ticket, unit_ps, needs: Some(needs), body };
    let measured_ps = team::run(&job, runner)?;
    if !os::IS_BARE {
        item_ps(launch).store((measured_ps / group_items(launch)).clamp(1, u32::MAX.into()) as u32, Relaxed);
    }
    if launch.prints {
        os::flush_output();
    }
    require(!context.has_failed.into_inner(), Error::OutOfResources)
}

fn item_ps(launch: &Launch) -> &AtomicU32 {
    // SAFETY: the maker of a launch keeps what it points at valid.
    unsafe { &*launch.item_ps }
}

fn group_items(launch: &Launch) -> u64 {
    launch.geometry.local_size.iter().map(|&items| items as u64).product()
}

/// Whether so much data would push itself out of the last-level cache before it is used again.
fn exceeds_cache(bytes: usize) -> bool {
    /// Asking for the cache's size can take microseconds, which small jobs should not pay.
    const ALWAYS_FITS: usize = 4 << 20;
    const ASSUMED_CACHE: usize = 32 << 20;
    static CACHE_BYTES: AtomicUsize = AtomicUsize::new(0);
    if os::IS_BARE || bytes <= ALWAYS_FITS {
        return false;
    }
    if CACHE_BYTES.load(Relaxed) == 0 {
        CACHE_BYTES.store(os::last_level_cache_bytes().unwrap_or(ASSUMED_CACHE), Relaxed);
    }
    bytes / 3 * 2 > CACHE_BYTES.load(Relaxed)
}
