//! Transfers of images.

use super::{Host, Triple, mapping};
use crate::api::buffer::as_buffer;
use crate::api::order::{Order, WaitList};
use crate::api::pointer::{In, Out};
use crate::api::{Status, status};
use crate::cl;
use crate::core::event::Event;
use crate::core::image::Shape;
use crate::core::memory::Memory;
use crate::core::object::{Handle, Ref};
use crate::core::queue::Queue;
use crate::core::rect::Rect;
use crate::error::{Error, Result, require};

impl Order {
    /// Holds an image, and finds a region of it.
    fn hold_region(
        &mut self,
        image: Handle<Memory>,
        origin: Triple,
        region: Triple,
    ) -> Result<(Ref<Memory>, Rect)> {
        let memory = self.hold(image)?;
        let image = memory.as_image()?;
        self.queue.device.require_images()?;
        let rect = image.region(origin.get()?, region.get()?)?;
        Ok((memory, rect))
    }

    /// Holds a buffer, and finds the bytes in it that match `pixels`.
    fn hold_packed(
        &mut self,
        buffer: Handle<Memory>,
        offset: usize,
        pixels: &Rect,
    ) -> Result<(Ref<Memory>, Rect)> {
        Ok((as_buffer(self.hold(buffer)?)?, Rect::new([offset, 0, 0], pixels.extent, 0, 0)?))
    }
}

fn exchange(
    order: Result<Order>,
    image: Handle<Memory>,
    blocking: u32,
    [origin, region]: [Triple; 2],
    [row_pitch, slice_pitch]: [usize; 2],
    host: Host,
) -> Status {
    status(|| {
        let mut order = order?;
        let (memory, inside) = order.hold_region(image, origin, region)?;
        let (row_pitch, slice_pitch) = match memory.as_image()?.shape {
            Shape::Lines if slice_pitch != 0 => (slice_pitch, 0),
            Shape::Planes | Shape::Volume => (row_pitch, slice_pitch),
            _ => (row_pitch, 0),
        };
        let outside = Rect::new([0; 3], inside.extent, row_pitch, slice_pitch)?;
        order.exchange(&memory, &inside, host, &outside, blocking)?;
        order.submit(host.command_type(cl::COMMAND_READ_IMAGE, cl::COMMAND_WRITE_IMAGE))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: u32,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: Out<u8>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    let order = Order::new(queue, waits, list, event);
    exchange(order, image, blocking, [origin, region], [row_pitch, slice_pitch], Host::ReadsInto(host))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: u32,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<u8>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    let order = Order::new(queue, waits, list, event);
    exchange(order, image, blocking, [origin, region], [row_pitch, slice_pitch], Host::WritesFrom(host))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyImage(
    queue: Handle<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        let (source, from) = order.hold_region(source, source_origin, region)?;
        let (target, to) = order.hold_region(target, target_origin, region)?;
        require(source.as_image()?.format() == target.as_image()?.format(), Error::ImageFormatMismatch)?;
        order.copy(&source, &from, &target, &to)?;
        order.submit(cl::COMMAND_COPY_IMAGE)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyImageToBuffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        let (image, pixels) = order.hold_region(image, origin, region)?;
        let (buffer, bytes) = order.hold_packed(buffer, offset, &pixels)?;
        order.copy(&image, &pixels, &buffer, &bytes)?;
        order.submit(cl::COMMAND_COPY_IMAGE_TO_BUFFER)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBufferToImage(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        let (image, pixels) = order.hold_region(image, origin, region)?;
        let (buffer, bytes) = order.hold_packed(buffer, offset, &pixels)?;
        order.copy(&buffer, &bytes, &image, &pixels)?;
        order.submit(cl::COMMAND_COPY_BUFFER_TO_IMAGE)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueFillImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: In<[u32; 4]>,
    origin: Triple,
    region: Triple,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
) -> Status {
    status(|| {
        let mut order = Order::new(queue, waits, list, event)?;
        let (memory, rect) = order.hold_region(image, origin, region)?;
        let pixel = memory.as_image()?.pixel;
        order.fill(&memory, &rect, &pixel.encode(colour.get()?)[..pixel.bytes()])?;
        order.submit(cl::COMMAND_FILL_IMAGE)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: u32,
    flags: u64,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    waits: u32,
    list: WaitList,
    event: Out<Handle<Event>>,
    error: Out<Status>,
) -> *mut u8 {
    mapping(error, || {
        let mut order = Order::new(queue, waits, list, event)?;
        let (memory, rect) = order.hold_region(image, origin, region)?;
        let image = memory.as_image()?;
        let lacks_slice_pitch = slice_pitch.is_null() && image.shape.has_slices();
        require(!row_pitch.is_null() && !lacks_slice_pitch, Error::InvalidValue)?;
        row_pitch.set(image.layout.row_pitch);
        slice_pitch.set(image.stated_slice_pitch());
        order.map(&memory, &rect, flags, blocking, cl::COMMAND_MAP_IMAGE)
    })
}
