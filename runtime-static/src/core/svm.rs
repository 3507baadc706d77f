//! Shared virtual memory. A CPU sees all of the application's, so this only keeps track of extents.

use alloc::collections::VecDeque;

use clbake_format::abi::{INTERIOR_REACH, SCRATCH_ALIGN, launch};

use super::context::Context;
use super::kernel::Argument;
use super::memory::{Memory, Storage};
use super::object::Ref;
use super::rect::Rect;
use crate::error::{Error, Result};
use crate::sync::{Domain, Locked};
use crate::{cl, os};

/// By address. Allocations mostly come and go at either end.
static ALLOCATIONS: Locked<VecDeque<Ref<Memory>>> = Locked::new(Domain::Objects, VecDeque::new());

fn place(allocations: &VecDeque<Ref<Memory>>, address: usize) -> core::result::Result<usize, usize> {
    let next = allocations.partition_point(|memory| memory.data.addr() + memory.bytes <= address);
    allocations.get(next).filter(|memory| memory.data.addr() <= address).map(|_| next).ok_or(next)
}

/// `align` is 0 or a power of two.
pub fn allocate(context: Ref<Context>, bytes: usize, align: usize) -> Result<*mut u8> {
    let bytes = bytes.checked_add(align.saturating_sub(SCRATCH_ALIGN)).ok_or(Error::InvalidBufferSize)?;
    let (storage, _) = Storage::new(&context, 0, core::ptr::null_mut(), Rect::linear(0, bytes)?)?;
    let memory = Ref::new(Memory::new(context, cl::MEM_READ_WRITE, bytes, storage))?;
    ALLOCATIONS.with(|all| {
        all.try_reserve(1)?;
        all.insert(place(all, memory.data.addr()).unwrap_or_else(|next| next), memory.clone());
        Ok(memory.data.map_addr(|start| start.next_multiple_of(align.max(1))))
    })
}

pub fn free(address: usize) {
    drop(ALLOCATIONS.with(|all| all.remove(place(all, address).ok()?)));
}

/// The allocation that an address lies in.
pub fn owner(address: usize) -> Option<Ref<Memory>> {
    ALLOCATIONS.with(|all| Some(all[place(all, address).ok()?].clone()))
}

/// Whether so many bytes start in an allocation and end beyond it.
pub fn overruns(address: usize, bytes: usize) -> bool {
    owner(address).is_some_and(|memory| bytes > memory.data.addr() + memory.bytes - address)
}

/// A pointer as a kernel's argument, with what a launch must know of it.
pub fn argument(address: usize) -> Argument<'static> {
    if address == 0 {
        return Argument::Word(0);
    }
    let owner = owner(address);
    // An object ends where mapped memory does, at the latest.
    let reach = INTERIOR_REACH as usize;
    let is_unbounded = || {
        !os::is_mapped(address, 1)
            || os::is_mapped(address, reach)
            || os::is_mapped(address.saturating_sub(reach), reach)
    };
    let flags = match &owner {
        Some(memory) if memory.data.addr() == address => 0,
        None if is_unbounded() => launch::INTERIOR_POINTERS | launch::UNBOUNDED,
        _ => launch::INTERIOR_POINTERS,
    };
    Argument::Pointer { address, owner, flags: flags as u8 }
}
