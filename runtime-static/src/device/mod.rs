//! What the core asks of a device, and the drivers that answer.

#[cfg(feature = "drivers")]
pub mod accelerator;
pub mod cpu;

use alloc::boxed::Box;
use core::ops::Range;
use core::sync::atomic::AtomicU32;

use clbake_format::abi::{Geometry, KernelFn};
use clbake_format::bundle::{self, Code};

pub use self::cpu::Runner;
use crate::error::Result;
use crate::sync::Signal;

pub trait Driver: Sync {
    fn compute_units(&self) -> usize;

    fn memory_bytes(&self) -> u64;

    /// The place of the best variant that this machine can run.
    fn choose_variant(&self, device: &bundle::Device) -> Option<usize>;

    /// Tells the user why there is no variant to choose.
    fn explain_unavailable(&self, device: &bundle::Device);

    /// Completes a geometry whose range is set. `local` is what the application or the kernel asked for.
    fn plan(&self, code: &Code, local: Option<[usize; 3]>, buffer_bytes: usize, geometry: &mut Geometry);

    fn size_up(&self, work: &Work) -> Effort;

    /// Does the ticket's part of the work, and returns when it is done.
    fn run(&self, work: &Work, ticket: Ticket, runner: &mut Runner) -> Result;
}

/// How work divides, and how long it may take.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    pub units: usize,
    /// Picoseconds for one unit; `u64::MAX` if unknown.
    pub unit_ps: u64,
}

impl Effort {
    pub fn total_ps(self) -> u64 {
        self.unit_ps.saturating_mul(self.units as u64)
    }
}

/// Leave to run some units of a command.
pub struct Ticket<'a> {
    /// Names the command to threads that may help with it.
    pub id: usize,
    pub units: Range<usize>,
    /// To raise when a waiting thread could help.
    pub shared: &'a Signal,
}

/// What a command does. Whoever makes one keeps the memory that it points at valid until it has run.
#[derive(Default)]
pub enum Work {
    /// The command only orders others.
    #[default]
    Nothing,
    Transfer(Transfer),
    Launch(Launch),
    /// Something for the host to do, which may call the application.
    Call(Box<dyn Fn()>),
}

pub struct Launch {
    pub function: KernelFn,
    pub arguments: *const u8,
    pub geometry: Geometry,
    pub scratch_bytes: usize,
    pub variables: *mut u8,
    pub prints: bool,
    pub flushes_denormals: bool,
    /// Picoseconds that a work-item took last time, or 0. The driver keeps it up to date.
    pub item_ps: *const AtomicU32,
}

/// The size of OpenCL's largest fill pattern, to which the others are repeated.
pub const PATTERN_BYTES: usize = 128;

/// A copy or a fill of a box of bytes.
pub struct Transfer {
    pub to: Window,
    pub from: Source,
    /// Bytes in a row, rows in a slice, and slices.
    pub extent: [usize; 3],
}

pub enum Source {
    Memory(Window),
    Pattern([u8; PATTERN_BYTES]),
}

/// Where a box of bytes starts, and how far apart its rows and slices lie.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: *mut u8,
    pub row_pitch: usize,
    pub slice_pitch: usize,
}

impl Window {
    pub fn address(&self, [byte, row, slice]: [usize; 3]) -> *mut u8 {
        self.start.wrapping_add(byte + row * self.row_pitch + slice * self.slice_pitch)
    }

    /// How many rows of a box, counting through its slices, follow each other with no gap.
    fn joined_rows(&self, [row_bytes, rows, slices]: [usize; 3]) -> usize {
        match (rows == 1 || self.row_pitch == row_bytes, self.slice_pitch == row_bytes * rows) {
            (false, _) => 1,
            (true, false) => rows,
            (true, true) => rows * slices,
        }
    }
}

impl Source {
    /// A fill is of whole patterns, whose length is a power of two.
    pub fn check_pattern(pattern: &[u8], start: usize, bytes: usize) -> Result {
        let is_whole = [PATTERN_BYTES, start, bytes].iter().all(|size| size.is_multiple_of(pattern.len()));
        crate::error::require(is_whole, crate::error::Error::InvalidValue)
    }

    /// `pattern`'s length divides [`PATTERN_BYTES`].
    pub fn repeating(pattern: &[u8]) -> Self {
        let mut line = [0; PATTERN_BYTES];
        line.chunks_exact_mut(pattern.len()).for_each(|copy| copy.copy_from_slice(pattern));
        Self::Pattern(line)
    }
}

impl Transfer {
    /// Joins rows that have no gap between them on either side.
    pub fn new(to: Window, from: Source, extent @ [row_bytes, rows, slices]: [usize; 3]) -> Self {
        let joined = match &from {
            Source::Memory(from) => to.joined_rows(extent).min(from.joined_rows(extent)),
            Source::Pattern(_) => to.joined_rows(extent),
        };
        let extent = if joined < rows { extent } else { [row_bytes * joined, 1, rows * slices / joined] };
        Self { to, from, extent }
    }

    pub fn bytes(&self) -> usize {
        self.extent.iter().product()
    }
}
