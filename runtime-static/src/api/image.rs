//! The creation of images, and what they say of themselves.

use super::buffer::{as_buffer, check_flags, check_host_pointer, check_properties, inherit_flags};
use super::info::Answer;
use super::pointer::{In, Out};
use super::{Status, create, status};
use crate::cl;
use crate::core::context::Context;
use crate::core::image::{Format, Image, Shape};
use crate::core::memory::{Memory, Storage};
use crate::core::object::{Handle, Ref};
use crate::core::rect::Rect;
use crate::error::{Error, Result, require};

/// `cl_image_desc`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Description {
    object_type: u32,
    width: usize,
    height: usize,
    depth: usize,
    array_size: usize,
    row_pitch: usize,
    slice_pitch: usize,
    mip_levels: u32,
    samples: u32,
    buffer: Handle<Memory>,
}

impl Description {
    /// What OpenCL 1.1's entry points say.
    fn plain(
        object_type: u32,
        [width, height, depth]: [usize; 3],
        row_pitch: usize,
        slice_pitch: usize,
    ) -> Self {
        let buffer = Handle::NULL;
        Self {
            object_type,
            width,
            height,
            depth,
            array_size: 0,
            row_pitch,
            slice_pitch,
            mip_levels: 0,
            samples: 0,
            buffer,
        }
    }

    /// How the application's pixels lie. `malformed` is the error for sizes that make no sense.
    fn layout(
        &self,
        context: &Context,
        shape: Shape,
        pixel_bytes: usize,
        has_host: bool,
        malformed: Error,
    ) -> Result<Rect> {
        let rows = if shape.has_height() { self.height } else { 1 };
        let slices = match shape {
            Shape::Volume => self.depth,
            Shape::Lines | Shape::Planes => self.array_size,
            _ => 1,
        };
        let size = [self.width, rows, slices];
        require(!size.contains(&0), malformed)?;
        let fits = |limits: [usize; 3]| (0..3).all(|dim| size[dim] <= limits[dim]);
        require(
            context.devices.iter().any(|device| fits(shape.limits(&device.info))),
            Error::InvalidImageSize,
        )?;
        let row_bytes = self.width.checked_mul(pixel_bytes).ok_or(Error::InvalidImageSize)?;
        let slice_pitch = if shape.has_slices() { self.slice_pitch } else { 0 };
        let rect = Rect::new([0; 3], [row_bytes, rows, slices], self.row_pitch, slice_pitch)
            .map_err(|_| malformed)?;
        let may_have_pitch = has_host || shape == Shape::LineInBuffer;
        require(may_have_pitch || (self.row_pitch == 0 && slice_pitch == 0), malformed)?;
        require(
            rect.row_pitch.is_multiple_of(pixel_bytes) && rect.slice_pitch.is_multiple_of(rect.row_pitch),
            malformed,
        )?;
        require(rect.end <= context.max_allocation_bytes, Error::MemObjectAllocationFailure).and(Ok(rect))
    }
}

fn new_image(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    format: In<Format>,
    description: Option<Description>,
    host: Out<u8>,
    malformed: Error,
) -> Result<Ref<Memory>> {
    let context = context.get()?;
    context.require_images()?;
    let has_property_list = check_properties(properties)?;
    check_flags(flags)?;
    let format = format.at(0).ok_or(Error::InvalidImageFormatDescriptor)?;
    let pixel = format.pixel()?;
    let description =
        description.filter(|given| given.mip_levels == 0 && given.samples == 0).ok_or(malformed)?;
    let shape = Shape::from_object_type(description.object_type).ok_or(malformed)?;
    // A 2-D image in a buffer is an optional feature.
    require(shape != Shape::Plane || description.buffer.get().is_err(), Error::InvalidOperation)?;
    require(shape == Shape::LineInBuffer || description.buffer.is_null(), malformed)?;
    check_host_pointer(flags, host)?;
    let given = description.layout(&context, shape, pixel.bytes(), !host.is_null(), malformed)?;
    let (flags, (storage, pixels)) = if shape == Shape::LineInBuffer {
        let parent = description.buffer.get().and_then(as_buffer).map_err(|_| malformed)?;
        require(parent.context == context, malformed)?;
        require(given.end <= parent.bytes, Error::InvalidImageSize)?;
        (
            inherit_flags(flags, parent.flags)?,
            (Storage::Part { parent, offset: 0 }, Rect::linear(0, given.end)?),
        )
    } else {
        (flags, Storage::new(&context, flags, host.raw(), given)?)
    };
    let mut memory =
        Memory::new(context, flags, pixels.slice_pitch.saturating_mul(pixels.extent[2]), storage);
    memory.image = Some(Image::new(shape, format, &pixels, memory.data)?);
    memory.has_property_list = has_property_list;
    Ref::new(memory)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    format: In<Format>,
    description: In<Description>,
    host: Out<u8>,
    error: Out<Status>,
) -> Handle<Memory> {
    create(error, || {
        new_image(context, properties, flags, format, description.at(0), host, Error::InvalidImageDescriptor)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage(
    context: Handle<Context>,
    flags: u64,
    format: In<Format>,
    description: In<Description>,
    host: Out<u8>,
    error: Out<Status>,
) -> Handle<Memory> {
    clCreateImageWithProperties(context, In::NULL, flags, format, description, host, error)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage2D(
    context: Handle<Context>,
    flags: u64,
    format: In<Format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: Out<u8>,
    error: Out<Status>,
) -> Handle<Memory> {
    let description = Description::plain(cl::MEM_OBJECT_IMAGE2D, [width, height, 0], row_pitch, 0);
    create(error, || {
        new_image(context, In::NULL, flags, format, Some(description), host, Error::InvalidImageSize)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage3D(
    context: Handle<Context>,
    flags: u64,
    format: In<Format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: Out<u8>,
    error: Out<Status>,
) -> Handle<Memory> {
    let description =
        Description::plain(cl::MEM_OBJECT_IMAGE3D, [width, height, depth], row_pitch, slice_pitch);
    // This entry point takes no image of one slice.
    let description = Some(description).filter(|_| depth > 1);
    create(error, || new_image(context, In::NULL, flags, format, description, host, Error::InvalidImageSize))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: u64,
    object_type: u32,
    room: u32,
    formats: Out<Format>,
    count: Out<u32>,
) -> Status {
    status(|| {
        let context = context.get()?;
        check_flags(flags)?;
        Shape::from_object_type(object_type).ok_or(Error::InvalidValue)?;
        require(formats.is_null() || room > 0, Error::InvalidValue)?;
        let is_offered = context.devices.iter().any(|device| {
            device.info.images
                && (flags & cl::MEM_KERNEL_READ_AND_WRITE == 0 || device.has_read_write_images())
        });
        let mut total = 0;
        for format in Format::all_supported().filter(|_| is_offered) {
            if total < room {
                formats.set_at(total as usize, format);
            }
            total += 1;
        }
        count.set(total);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetImageInfo(
    memory: Handle<Memory>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (memory, answer) = (memory.get()?, Answer { room, value, size });
        let image @ Image { shape, layout, .. } = memory.as_image()?;
        let size_if = |applies: bool, size: u32| answer.size(if applies { size as usize } else { 0 });
        match name {
            cl::IMAGE_FORMAT => answer.list(&[layout.channel_order, layout.channel_type]),
            cl::IMAGE_ELEMENT_SIZE => answer.size(image.pixel.bytes()),
            cl::IMAGE_ROW_PITCH => answer.size(layout.row_pitch),
            cl::IMAGE_SLICE_PITCH => answer.size(image.stated_slice_pitch()),
            cl::IMAGE_WIDTH => answer.size(layout.width as usize),
            cl::IMAGE_HEIGHT => size_if(shape.has_height(), layout.height),
            cl::IMAGE_DEPTH => size_if(*shape == Shape::Volume, layout.depth),
            cl::IMAGE_ARRAY_SIZE => size_if(shape.is_array(), layout.array_size),
            cl::IMAGE_BUFFER => answer.object(memory.parent().map(|(parent, _)| parent)),
            cl::IMAGE_NUM_MIP_LEVELS | cl::IMAGE_NUM_SAMPLES => answer.uint(0),
            _ => Err(Error::InvalidValue),
        }
    })
}
