//! Transfers of buffers.

use super::{Host, Triple, mapping};
use crate::api::buffer::as_buffer;
use crate::api::order::{Order, WaitList};
use crate::api::pointer::{In, Out};
use crate::api::{Status, status};
use crate::cl;
use crate::core::event::Event;
use crate::core::memory::Memory;
use crate::core::object::Handle;
use crate::core::queue::Queue;
use crate::core::rect::Rect;
use crate::device::Source;
use crate::error::{Error, Result, require};

/// One side of a rectangle transfer.
struct Side {
    origin: Triple,
    row_pitch: usize,
    slice_pitch: usize,
}

impl Side {
    fn rect(&self, region: Triple) -> Result<Rect> {
        let rect = Rect::new(self.origin.get()?, region.get()?, self.row_pitch, self.slice_pitch)?;
        require(rect.slice_pitch.is_multiple_of(rect.row_pitch), Error::InvalidValue).and(Ok(rect))
    }
}

/// A transfer of no bytes is a command with no work.
fn is_nothing(buffer: &Memory, offset: usize, bytes: usize) -> bool {
    bytes == 0 && offset <= buffer.bytes
}

fn exchange(
    order: Result<Order>,
    buffer: Handle<Memory>,
    blocking: u32,
    offset: usize,
    bytes: usize,
    host: Host,
) -> Status {
    status(|| {
        let mut order = order?;
        let buffer = as_buffer(order.hold(buffer)?)?;
        order.blocking = blocking != 0;
        if !is_nothing(&buffer, offset, bytes) || host.is_null() {
            order.exchange(
                &buffer,
                &Rect::linear(offset, bytes)?,
                host,
                &Rect::linear(0, bytes)?,
                blocking,
            )?;
        }
        order.submit(host.command_type(cl::COMMAND_READ_BUFFER, cl::COMMAND_WRITE_BUFFER))
    })
}

fn exchange_rect(
    order: Result<Order>,
    buffer: Handle<Memory>,
    blocking: u32,
    [inside, outside]: [Side; 2],
    region: Triple,
    host: Host,
) -> Status {
    status(|| {
        let mut order = order?;
        let buffer = as_buffer(order.hold(buffer)?)?;
        order.exchange(&buffer, &inside.rect(region)?, host, &outside.rect(region)?, blocking)?;
        order.submit(host.command_type(cl::COMMAND_READ_BUFFER_RECT, cl::COMMAND_WRITE_BUFFER_RECT))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    offset: usize,
    bytes: usize,
    host: Out<u8>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    exchange(Order::new(queue, waits, list, event), buffer, blocking, offset, bytes, Host::ReadsInto(host))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    offset: usize,
    bytes: usize,
    host: In<u8>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    exchange(Order::new(queue, waits, list, event), buffer, blocking, offset, bytes, Host::WritesFrom(host))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: Out<u8>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    let outside = Side { origin: host_origin, row_pitch: host_row_pitch, slice_pitch: host_slice_pitch };
    let sides = [Side { origin, row_pitch, slice_pitch }, outside];
    exchange_rect(
        Order::new(queue, waits, list, event),
        buffer,
        blocking,
        sides,
        region,
        Host::ReadsInto(host),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: In<u8>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    let outside = Side { origin: host_origin, row_pitch: host_row_pitch, slice_pitch: host_slice_pitch };
    let sides = [Side { origin, row_pitch, slice_pitch }, outside];
    exchange_rect(
        Order::new(queue, waits, list, event),
        buffer,
        blocking,
        sides,
        region,
        Host::WritesFrom(host),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBuffer(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_offset: usize,
    target_offset: usize,
    bytes: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        let (source, target) = (as_buffer(order.hold(source)?)?, as_buffer(order.hold(target)?)?);
        if !is_nothing(&source, source_offset, bytes) || !is_nothing(&target, target_offset, bytes) {
            let [from, to] = [source_offset, target_offset].map(|offset| Rect::linear(offset, bytes));
            order.copy(&source, &from?, &target, &to?)?;
        }
        order.submit(cl::COMMAND_COPY_BUFFER)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBufferRect(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    origin: Triple,
    target_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        let (source, target) = (as_buffer(order.hold(source)?)?, as_buffer(order.hold(target)?)?);
        let from = Side { origin, row_pitch, slice_pitch }.rect(region)?;
        let to = Side { origin: target_origin, row_pitch: target_row_pitch, slice_pitch: target_slice_pitch }
            .rect(region)?;
        let shares_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
        require(source != target || shares_a_pitch, Error::InvalidValue)?;
        order.copy(&source, &from, &target, &to)?;
        order.submit(cl::COMMAND_COPY_BUFFER_RECT)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueFillBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: In<u8>,
    pattern_bytes: usize,
    offset: usize,
    bytes: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        let buffer = as_buffer(order.hold(buffer)?)?;
        let pattern = pattern.items(pattern_bytes)?;
        Source::check_pattern(pattern, offset, bytes)?;
        if !is_nothing(&buffer, offset, bytes) {
            order.fill(&buffer, &Rect::linear(offset, bytes)?, pattern)?;
        }
        order.submit(cl::COMMAND_FILL_BUFFER)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: u32,
    flags: u64,
    offset: usize,
    bytes: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
    error: Out<Status>,
) -> *mut u8 {
    mapping(error, || {
        let mut order = Order::new(queue, waits, list, event)?;
        let buffer = as_buffer(order.hold(buffer)?)?;
        order.map(&buffer, &Rect::linear(offset, bytes)?, flags, blocking, cl::COMMAND_MAP_BUFFER)
    })
}
