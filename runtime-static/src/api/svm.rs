//! Shared virtual memory.

use clbake_format::bundle::{ArgKind, optional::SHARED_VIRTUAL_MEMORY};

use super::buffer::check_flags;
use super::order::{Order, WaitList};
use super::pointer::{In, Out};
use super::transfer::{check_map_flags, check_migration_flags};
use super::{Status, status};
use crate::cl;
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::kernel::Kernel;
use crate::core::object::{Handle, UserData};
use crate::core::queue::Queue;
use crate::core::rect::Rect;
use crate::core::svm;
use crate::device::{Source, Transfer, Window, Work};
use crate::error::{Error, Result, require};
use crate::fallible::{boxed, copy_of};

#[unsafe(no_mangle)]
pub extern "C" fn clSVMAlloc(context: Handle<Context>, flags: u64, bytes: usize, align: u32) -> *mut u8 {
    let allocate = || {
        let context = context.get()?;
        context.require(SHARED_VIRTUAL_MEMORY)?;
        let access = flags & !(cl::MEM_SVM_FINE_GRAIN_BUFFER | cl::MEM_SVM_ATOMICS);
        check_flags(access)?;
        let is_valid = access <= cl::MEM_READ_ONLY
            && flags - access != cl::MEM_SVM_ATOMICS
            && align.count_ones() <= 1
            && (1..=context.max_allocation_bytes).contains(&bytes);
        require(is_valid, Error::InvalidValue)?;
        svm::allocate(context, bytes, align as usize)
    };
    allocate().unwrap_or_default()
}

#[unsafe(no_mangle)]
pub extern "C" fn clSVMFree(_: Handle<Context>, address: usize) {
    svm::free(address);
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: u32, pointer: In<u8>) -> Status {
    status(|| {
        let kernel = kernel.get()?;
        kernel.program().context.require(SHARED_VIRTUAL_MEMORY)?;
        let arg = kernel.args.get(index as usize).ok_or(Error::InvalidArgIndex)?;
        let is_pointer = matches!(arg.kind, ArgKind::Global | ArgKind::Constant);
        require(is_pointer && arg.bytes as usize == size_of::<usize>(), Error::InvalidArgValue)?;
        kernel.set_argument(index as usize, &svm::argument(pointer.raw().expose_provenance()));
        Ok(())
    })
}

/// A kernel can reach any memory without being told of it.
#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: u32,
    bytes: usize,
    value: In<u8>,
) -> Status {
    status(|| {
        kernel.get()?.program().context.require(SHARED_VIRTUAL_MEMORY)?;
        let fits = match name {
            cl::KERNEL_EXEC_INFO_SVM_PTRS => bytes.is_multiple_of(size_of::<usize>()),
            cl::KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => bytes == size_of::<u32>(),
            _ => false,
        };
        require(fits && (bytes == 0 || !value.is_null()), Error::InvalidValue)
    })
}

fn enqueue(order: Result<Order>, command_type: u32, fill_in: impl FnOnce(&mut Order) -> Result) -> Status {
    status(|| {
        let mut order = order?;
        require(order.queue.device.has(SHARED_VIRTUAL_MEMORY), Error::InvalidOperation)?;
        fill_in(&mut order)?;
        order.submit(command_type)
    })
}

fn window(start: *mut u8, bytes: usize) -> Result<Window> {
    require(!start.is_null() && start.addr().checked_add(bytes).is_some(), Error::InvalidValue)?;
    Ok(Rect::linear(0, bytes.max(1))?.window(start))
}

fn transfer(to: Window, from: Source, bytes: usize) -> Work {
    if bytes == 0 { Work::Nothing } else { Work::Transfer(Transfer::new(to, from, [bytes, 1, 1])) }
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMFree(
    queue: Handle<Queue>,
    count: u32,
    pointers: In<usize>,
    callback: Option<extern "C" fn(Handle<Queue>, u32, *const usize, UserData)>,
    data: UserData,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    enqueue(Order::new(queue, waits, list, event), cl::COMMAND_SVM_FREE, |order| {
        let pointers = copy_of(pointers.list(count)?)?;
        order.command.work = Work::Call(boxed(move || match callback {
            Some(callback) => callback(queue, count, pointers.as_ptr(), data),
            None => pointers.iter().copied().for_each(svm::free),
        })?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMemcpy(
    queue: Handle<Queue>,
    blocking: u32,
    to: Out<u8>,
    from: In<u8>,
    bytes: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    enqueue(Order::new(queue, waits, list, event), cl::COMMAND_SVM_MEMCPY, |order| {
        let (to, from) = (window(to.raw(), bytes)?, window(from.raw().cast_mut(), bytes)?);
        require(to.start.addr().abs_diff(from.start.addr()) >= bytes, Error::MemCopyOverlap)?;
        (order.command.work, order.blocking) = (transfer(to, Source::Memory(from), bytes), blocking != 0);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMemFill(
    queue: Handle<Queue>,
    to: Out<u8>,
    pattern: In<u8>,
    pattern_bytes: usize,
    bytes: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    enqueue(Order::new(queue, waits, list, event), cl::COMMAND_SVM_MEMFILL, |order| {
        let (to, pattern) = (window(to.raw(), bytes)?, pattern.items(pattern_bytes)?);
        Source::check_pattern(pattern, to.start.addr(), bytes)?;
        order.command.work = transfer(to, Source::repeating(pattern), bytes);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    blocking: u32,
    flags: u64,
    pointer: In<u8>,
    bytes: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    enqueue(Order::new(queue, waits, list, event), cl::COMMAND_SVM_MAP, |order| {
        order.blocking = blocking != 0;
        require(!pointer.is_null() && bytes > 0, Error::InvalidValue).and(check_map_flags(flags))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMUnmap(
    queue: Handle<Queue>,
    pointer: In<u8>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    enqueue(Order::new(queue, waits, list, event), cl::COMMAND_SVM_UNMAP, |_| {
        require(!pointer.is_null(), Error::InvalidValue)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMigrateMem(
    queue: Handle<Queue>,
    count: u32,
    pointers: In<usize>,
    _sizes: In<usize>,
    flags: u64,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    enqueue(Order::new(queue, waits, list, event), cl::COMMAND_SVM_MIGRATE_MEM, |_| {
        require(!pointers.items(count as usize)?.contains(&0), Error::InvalidValue)
            .and(check_migration_flags(flags))
    })
}
