//! Commands that read, write, copy, fill and map memory objects.

mod buffer;
mod image;

#[cfg(feature = "icd")]
pub use self::{buffer::*, image::*};
use super::order::{Order, WaitList};
use super::pointer::{In, Out};
use super::{Status, code, status};
use crate::cl;
use crate::core::event::Event;
use crate::core::memory::{Access, Memory};
use crate::core::object::{Handle, Ref};
#[cfg(feature = "drivers")]
use crate::core::offload::Task;
use crate::core::queue::Queue;
use crate::core::rect::{self, Rect};
use crate::device::{Source, Transfer, Work};
use crate::error::{Error, Result, require};

/// An origin or a region.
type Triple = In<[usize; 3]>;

/// The application's side of a read or a write.
#[derive(Clone, Copy)]
enum Host {
    ReadsInto(Out<u8>),
    WritesFrom(In<u8>),
}

impl Host {
    fn is_null(self) -> bool {
        match self {
            Self::ReadsInto(pointer) => pointer.is_null(),
            Self::WritesFrom(pointer) => pointer.is_null(),
        }
    }

    fn command_type(self, read: u32, write: u32) -> u32 {
        if matches!(self, Self::ReadsInto(_)) { read } else { write }
    }
}

pub fn check_map_flags(flags: u64) -> Result {
    let is_valid = flags & !(cl::MAP_READ | cl::MAP_WRITE) == 0 || flags == cl::MAP_WRITE_INVALIDATE_REGION;
    require(is_valid, Error::InvalidValue)
}

pub fn check_migration_flags(flags: u64) -> Result {
    let known = cl::MIGRATE_MEM_OBJECT_HOST | cl::MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require(flags & !known == 0, Error::InvalidValue)
}

fn check_host_access(memory: &Memory, reads: bool, writes: bool) -> Result {
    let forbids = |wanted: bool, flag: u64| wanted && memory.flags & (flag | cl::MEM_HOST_NO_ACCESS) != 0;
    require(
        !forbids(reads, cl::MEM_HOST_WRITE_ONLY) && !forbids(writes, cl::MEM_HOST_READ_ONLY),
        Error::InvalidOperation,
    )
}

impl Order {
    /// Makes this a read or a write between `inside` the object and `outside` at the host's pointer.
    fn exchange(
        &mut self,
        memory: &Ref<Memory>,
        inside: &Rect,
        host: Host,
        outside: &Rect,
        blocking: u32,
    ) -> Result {
        let own = memory.window(inside)?;
        let (pointer, reads) = match host {
            Host::ReadsInto(pointer) => (pointer.raw(), true),
            Host::WritesFrom(pointer) => (pointer.raw().cast_mut(), false),
        };
        require(
            !pointer.is_null() && pointer.addr().checked_add(outside.end).is_some(),
            Error::InvalidValue,
        )?;
        check_host_access(memory, reads, !reads)?;
        let (to, from) = if reads { (outside.window(pointer), own) } else { (own, outside.window(pointer)) };
        self.command.work = Work::Transfer(Transfer::new(to, Source::Memory(from), inside.extent));
        self.blocking = blocking != 0;
        self.note(memory, inside, if reads { Access::Read } else { Access::Replace })
    }

    fn copy(&mut self, source: &Ref<Memory>, from: &Rect, target: &Ref<Memory>, to: &Rect) -> Result {
        #[cfg(feature = "drivers")]
        {
            self.command.needs.task = Task::Copy;
        }
        let (extent, windows) = (from.extent, (source.window(from)?, target.window(to)?));
        self.note(source, from, Access::Read)?;
        self.note(target, to, Access::Replace)?;
        let (from, to) = windows;
        require(!rect::overlap(from, to, extent), Error::MemCopyOverlap)?;
        self.command.work = Work::Transfer(Transfer::new(to, Source::Memory(from), extent));
        Ok(())
    }

    fn fill(&mut self, memory: &Ref<Memory>, rect: &Rect, pattern: &[u8]) -> Result {
        self.command.work =
            Work::Transfer(Transfer::new(memory.window(rect)?, Source::repeating(pattern), rect.extent));
        self.note(memory, rect, Access::Replace)
    }

    /// Submits a map, which is of the host's own copy, and returns the address.
    fn map(
        mut self,
        memory: &Ref<Memory>,
        rect: &Rect,
        flags: u64,
        blocking: u32,
        command_type: u32,
    ) -> Result<*mut u8> {
        check_map_flags(flags)?;
        let start = memory.window(rect)?.start;
        check_host_access(memory, flags & cl::MAP_READ != 0, flags & !cl::MAP_READ != 0)?;
        let access = match flags {
            cl::MAP_READ => Access::Read,
            cl::MAP_WRITE_INVALIDATE_REGION => Access::Replace,
            _ => Access::Update,
        };
        self.note(memory, rect, access)?;
        memory.add_mapping(start.addr())?;
        self.blocking = blocking != 0;
        self.submit(command_type).inspect_err(|_| _ = memory.remove_mapping(start.addr()))?;
        Ok(start)
    }
}

/// The body of an entry point that returns a mapping.
fn mapping(error: Out<Status>, body: impl FnOnce() -> Result<*mut u8>) -> *mut u8 {
    let mapped = body();
    error.set(code(mapped.map(drop)));
    mapped.unwrap_or_default()
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueUnmapMemObject(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    address: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        let memory = order.hold(memory)?;
        memory.remove_mapping(address)?;
        order.submit(cl::COMMAND_UNMAP_MEM_OBJECT).inspect_err(|_| _ = memory.add_mapping(address))
    })
}

/// Where host and devices share all memory, this only takes its place in the queue.
#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMigrateMemObjects(
    queue: Handle<Queue>,
    count: u32,
    objects: In<Handle<Memory>>,
    flags: u64,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        objects.items(count as usize)?.iter().try_for_each(|&memory| order.hold(memory).map(drop))?;
        check_migration_flags(flags)?;
        #[cfg(feature = "drivers")]
        {
            let command = &mut *order.command;
            command.needs.task = match flags {
                0 => Task::Migrate,
                cl::MIGRATE_MEM_OBJECT_HOST => Task::OnHost,
                _ => Task::Discard,
            };
            command.memory.iter().try_for_each(|memory| command.needs.add_whole(memory, Access::Read, 0))?;
        }
        order.submit(cl::COMMAND_MIGRATE_MEM_OBJECTS)
    })
}
