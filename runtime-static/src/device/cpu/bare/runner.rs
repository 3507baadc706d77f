//! Scratch memory where there is little of it. Kernels run on the caller's stack.
//!
//! A launch that is accepted must not fail later for want of memory, since the commands after it in
//! its queue would go on. So one shared block, the board's region or else part of the heap, is made
//! large enough at the enqueue. A thread with no room of its own borrows it.

use core::ptr;

use clbake_format::abi::SCRATCH_ALIGN;

use crate::device::cpu::{Needs, arch};
use crate::error::{Error, Result, require};
use crate::os::{Board, BufferMemory};
use crate::sync::{Domain, Locked, Signal};

/// The aligned part of some memory of the application's.
#[derive(Clone, Copy)]
struct Region {
    start: *mut u8,
    bytes: usize,
}

impl Region {
    fn new(start: *mut u8, bytes: usize) -> Self {
        let padding = start.addr().wrapping_neg() % SCRATCH_ALIGN;
        Self { start: start.wrapping_add(padding), bytes: bytes.saturating_sub(padding) }
    }

    fn of_board() -> Option<Self> {
        let board = Board::get().filter(|board| !board.scratch.is_null())?;
        Some(Self::new(board.scratch, board.scratch_bytes))
    }
}

struct Shared {
    /// The most that a launch has reserved.
    bytes: usize,
    /// Of that size. Absent where the board has a region, and while it is on loan.
    block: Option<BufferMemory>,
    is_on_loan: bool,
}

impl Shared {
    /// The block, or no block for the board's region; unless it is on loan already.
    fn lend(&mut self) -> Option<Option<BufferMemory>> {
        (!core::mem::replace(&mut self.is_on_loan, true)).then(|| self.block.take())
    }
}

static SHARED: Locked<Shared> =
    Locked::new(Domain::Memory, Shared { bytes: 0, block: None, is_on_loan: false });
static RETURNED: Signal = Signal::new();

/// A thread in its role of running commands.
pub struct Runner {
    /// Only a worker has one, which may be empty.
    own: Option<Region>,
}

impl Runner {
    pub fn for_worker(scratch: *mut u8, bytes: usize) -> Self {
        Self { own: Some(Region::new(scratch, if scratch.is_null() { 0 } else { bytes })) }
    }

    pub fn for_application() -> Self {
        Self { own: None }
    }

    /// Workers are not told apart.
    pub fn index(&self) -> usize {
        0
    }

    /// Makes sure that a launch with this much scratch can run.
    pub fn reserve(bytes: usize) -> Result {
        if let Some(region) = Region::of_board() {
            return require(bytes <= region.bytes, Error::OutOfResources);
        }
        SHARED.with(|shared| {
            if bytes > shared.bytes {
                shared.block = Some(BufferMemory::new(bytes).ok_or(Error::OutOfResources)?);
                shared.bytes = bytes;
            }
            Ok(())
        })
    }

    /// Calls `body` as kernels must be called. Returns false if the thread is only a helper, and the
    /// heap has no scratch for it.
    pub fn enter(&mut self, needs: Option<Needs>, leads: bool, body: &mut dyn FnMut(*mut u8)) -> bool {
        let Needs { scratch_bytes, flushes_denormals } = needs.unwrap_or_default();
        let mut run = |scratch| {
            let callers_mode = arch::enter_float_mode(flushes_denormals);
            body(scratch);
            arch::restore_float_mode(callers_mode);
        };
        let own = self.own.unwrap_or(Region::new(ptr::null_mut(), 0));
        if scratch_bytes <= own.bytes {
            run(own.start);
            return true;
        }
        // A worker that only helps leaves the shared block to the leader.
        let mut loan = None;
        if leads || self.own.is_none() {
            RETURNED.sleep_until(&mut || {
                loan = SHARED.with(Shared::lend);
                loan.is_some() || !leads
            });
        }
        let Some(block) = loan else {
            return BufferMemory::new(scratch_bytes).map(|block| run(block.data())).is_some();
        };
        let region = Region::of_board().map_or(ptr::null_mut(), |region| region.start);
        run(block.as_ref().map_or(region, BufferMemory::data));
        SHARED.with(|shared| {
            // A larger block may have taken its place meanwhile.
            shared.block = shared.block.take().or(block);
            shared.is_on_loan = false;
        });
        RETURNED.raise();
        true
    }
}
