//! The OpenCL calls that run one case.

use std::path::PathBuf;
use std::time::Instant;
use std::{fs, ptr};

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{self, Buffer, ClMem, Image};
use opencl3::platform::get_platforms;
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format, cl_mem};

use crate::argument::{Argument, Array, Direction};
use crate::host::{Guarded, in_disturbed_float_mode};
use crate::{Case, Measurement, Memory, Output, Repeat, Scalar};

/// The first device of the only platform.
pub struct Session {
    /// The last program built, with its source and options.
    program: Option<(PathBuf, String, Program)>,
    /// The last case's buffers that have no contents.
    unused: Vec<Buffer<u8>>,
    queue: CommandQueue,
    context: Context,
}

impl Session {
    pub fn open() -> Result<Self> {
        let platforms = get_platforms().context("no OpenCL platform")?;
        let [platform] = platforms[..] else { bail!("{} OpenCL platforms, not one", platforms.len()) };
        let device = *platform.get_devices(CL_DEVICE_TYPE_ALL)?.first().context("no OpenCL device")?;
        let context = Context::from_device(&Device::new(device))?;
        Ok(Self {
            program: None,
            unused: Vec::new(),
            queue: CommandQueue::create_default(&context, 0)?,
            context,
        })
    }

    pub fn measure(&mut self, case: &Case, repeat: Repeat) -> Result<Measurement> {
        let building = Instant::now();
        let kernel = self.kernel(case)?;
        let build_seconds = building.elapsed().as_secs_f64();

        let arguments = case.arguments()?;
        let mut objects = self.bind(&kernel, &arguments, case.memory)?;
        let range = case.range()?;
        let timed_launch = || -> Result<f64> {
            let start = Instant::now();
            match case.disturb_float_mode {
                true => in_disturbed_float_mode(|| self.launch(&kernel, &range))?,
                false => self.launch(&kernel, &range)?,
            }
            Ok(start.elapsed().as_secs_f64())
        };

        let first_seconds = timed_launch()?;
        let (mut outputs, mut wrote) = (Vec::new(), false);
        for object in &objects {
            let argument = object.argument;
            let intact = object.host.as_ref().is_none_or(Guarded::padding_is_intact);
            ensure!(intact, "the kernel wrote outside argument {argument}");
            if object.array.direction != Direction::In {
                let bytes = object.read(&self.queue)?;
                wrote |= bytes != object.array.contents;
                outputs.push(Output { argument, scalar: object.array.scalar, bytes });
            }
        }

        let (start, mut seconds, mut launches) = (Instant::now(), first_seconds, 0);
        while launches < repeat.launches || start.elapsed().as_secs_f64() < repeat.seconds {
            for object in objects.iter_mut().filter(|object| object.array.direction == Direction::InOut) {
                object.fill(&self.queue)?;
            }
            seconds = seconds.min(timed_launch()?);
            launches += 1;
        }
        Ok(Measurement { seconds, compile_seconds: build_seconds + first_seconds - seconds, outputs, wrote })
    }

    fn kernel(&mut self, case: &Case) -> Result<Kernel> {
        let program = match self.program.take() {
            Some((source, options, program)) if (&*source, &*options) == case.program() => program,
            _ => {
                let text = fs::read_to_string(&case.source).context(case.source.display().to_string())?;
                Program::create_and_build_from_source(&self.context, &text, &case.options)
                    .map_err(|log| anyhow!(log))?
            }
        };
        let (.., program) = self.program.insert((case.source.clone(), case.options.clone(), program));
        Kernel::create(program, &case.kernel).with_context(|| format!("kernel `{}`", case.kernel))
    }

    fn bind<'a>(
        &mut self,
        kernel: &Kernel,
        arguments: &'a [Argument],
        memory: Memory,
    ) -> Result<Vec<Object<'a>>> {
        let mut objects: Vec<Object> = Vec::new();
        self.unused.clear();
        for (index, argument) in arguments.iter().enumerate() {
            let set = |bytes: usize, value: *const u8| {
                // SAFETY: each caller below passes null or the address of `bytes` live bytes.
                unsafe { set_kernel_arg(kernel.get(), index as u32, bytes, value.cast()) }
                    .map_err(|status| anyhow!("argument {index}: {}", ClError(status)))
            };
            let set_handle = |handle: cl_mem| set(size_of::<cl_mem>(), ptr::from_ref(&handle).cast());
            match argument {
                Argument::Value(bytes) => set(bytes.len(), bytes.as_ptr())?,
                Argument::Local { bytes } => set(*bytes, ptr::null())?,
                Argument::Unused { bytes } => {
                    let flags = memory::CL_MEM_READ_ONLY;
                    // SAFETY: there is no host pointer.
                    let buffer = unsafe { Buffer::create(&self.context, flags, *bytes, ptr::null_mut()) }?;
                    set_handle(buffer.get())?;
                    self.unused.push(buffer);
                }
                Argument::Same(earlier) => {
                    let object = objects.iter().find(|object| object.argument == *earlier);
                    set_handle(
                        object.with_context(|| format!("argument {earlier} is no earlier buffer"))?.handle(),
                    )?;
                }
                Argument::Array(array) => {
                    let mut object = Object::new(&self.context, index, array, memory)?;
                    object.fill(&self.queue)?;
                    set_handle(object.handle())?;
                    objects.push(object);
                }
            }
        }
        Ok(objects)
    }

    fn launch(&self, kernel: &Kernel, range: &[Vec<usize>; 3]) -> Result<()> {
        let [offset, global, local] =
            range.each_ref().map(|sizes| if sizes.is_empty() { ptr::null() } else { sizes.as_ptr() });
        let dimensions = range[1].len() as u32;
        // SAFETY: each pointer is null or has an element a dimension. A kernel that strays from its
        // buffers brings down only this worker process.
        unsafe { self.queue.enqueue_nd_range_kernel(kernel.get(), dimensions, offset, global, local, &[]) }
            .context("launch")?;
        Ok(self.queue.finish()?)
    }
}

enum Handle {
    Buffer(Buffer<u8>),
    Image(Image, [usize; 3]),
}

/// An array on the device.
struct Object<'a> {
    argument: usize,
    array: &'a Array,
    handle: Handle,
    /// After `handle`, which must go first.
    host: Option<Guarded>,
}

const ORIGIN: [usize; 3] = [0; 3];

impl<'a> Object<'a> {
    fn new(context: &Context, argument: usize, array: &'a Array, memory: Memory) -> Result<Self> {
        let bytes = array.contents.len();
        let host = (memory != Memory::Runtime).then(|| Guarded::new(bytes, memory)).transpose()?;
        let address = host.as_ref().map_or(ptr::null_mut(), Guarded::address).cast();
        let flags = memory::CL_MEM_READ_WRITE | if host.is_some() { memory::CL_MEM_USE_HOST_PTR } else { 0 };
        let handle = match array.channels {
            // SAFETY: `address` is null, or `host` holds `bytes` there for as long as the buffer lives.
            None => Handle::Buffer(unsafe { Buffer::create(context, flags, bytes, address) }?),
            Some(channels) => {
                let (format, description) = describe_image(array, channels)?;
                let region = [description.image_width, description.image_height, description.image_depth];
                // SAFETY: as for a buffer; the description covers `bytes` exactly.
                Handle::Image(
                    unsafe { Image::create(context, flags, &format, &description, address) }?,
                    region,
                )
            }
        };
        Ok(Self { argument, array, handle, host })
    }

    fn handle(&self) -> cl_mem {
        match &self.handle {
            Handle::Buffer(buffer) => buffer.get(),
            Handle::Image(image, _) => image.get(),
        }
    }

    fn fill(&mut self, queue: &CommandQueue) -> Result<()> {
        let bytes = &self.array.contents;
        // SAFETY: the call blocks, only reads `bytes`, and the object is as large as they are.
        unsafe {
            match &mut self.handle {
                Handle::Buffer(buffer) => queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, bytes, &[]),
                Handle::Image(image, region) => {
                    let from = bytes.as_ptr().cast_mut().cast();
                    queue.enqueue_write_image(
                        image,
                        CL_BLOCKING,
                        ORIGIN.as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        from,
                        &[],
                    )
                }
            }
        }?;
        Ok(())
    }

    fn read(&self, queue: &CommandQueue) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.array.contents.len()];
        // SAFETY: the call blocks, and the object is as large as `bytes`.
        unsafe {
            match &self.handle {
                Handle::Buffer(buffer) => queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut bytes, &[]),
                Handle::Image(image, region) => {
                    let to = bytes.as_mut_ptr().cast();
                    queue.enqueue_read_image(
                        image,
                        CL_BLOCKING,
                        ORIGIN.as_ptr(),
                        region.as_ptr(),
                        0,
                        0,
                        to,
                        &[],
                    )
                }
            }
        }?;
        Ok(bytes)
    }
}

pub fn describe_image(array: &Array, channels: usize) -> Result<(cl_image_format, cl_image_desc)> {
    let format = cl_image_format {
        image_channel_order: if channels == 1 { memory::CL_R } else { memory::CL_RGBA },
        image_channel_data_type: match array.scalar {
            Scalar::Uchar => memory::CL_UNORM_INT8,
            Scalar::Float => memory::CL_FLOAT,
            other => bail!("an image holds uchar or float, not {other}"),
        },
    };
    let (image_type, image_width, image_height, image_depth) = match array.extents[..] {
        [width, height] => (memory::CL_MEM_OBJECT_IMAGE2D, width, height, 1),
        [width, height, depth] => (memory::CL_MEM_OBJECT_IMAGE3D, width, height, depth),
        _ => bail!("an image has two or three extents"),
    };
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    };
    Ok((format, description))
}
