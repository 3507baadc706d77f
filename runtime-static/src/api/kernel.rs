//! Kernels and their arguments.

use clbake_format::bundle::{Access, Arg, ArgKind, Code};

use super::buffer::as_buffer;
use super::info::Answer;
use super::pointer::{In, Out};
use super::{Status, code, create, status};
use crate::cl;
use crate::core::image::Shape;
use crate::core::kernel::{Argument, Attachment, Kernel};
use crate::core::memory::Memory;
use crate::core::object::{Handle, Object, Ref};
use crate::core::platform::Device;
use crate::core::program::Program;
use crate::core::sampler::Sampler;
use crate::error::{Error, Result, require};
use crate::fallible::collect;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateKernel(
    program: Handle<Program>,
    name: In<u8>,
    error: Out<Status>,
) -> Handle<Kernel> {
    create(error, || Kernel::new(&program.get()?, name.text().ok_or(Error::InvalidValue)?, 0))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateKernelsInProgram(
    program: Handle<Program>,
    room: u32,
    kernels: Out<Handle<Kernel>>,
    count: Out<u32>,
) -> Status {
    status(|| {
        let program = program.get()?;
        let (_attachment, _) = Attachment::new(&program)?;
        let listed = program.kernels()?;
        if !kernels.is_null() {
            require(listed.clone().count() <= room as usize, Error::InvalidValue)?;
            let made = listed
                .clone()
                .enumerate()
                .map(|(place, info)| Kernel::new(&program, info.name.as_bytes(), place));
            for (place, kernel) in collect(made)?.into_iter().enumerate() {
                kernels.set_at(place, kernel.into_handle());
            }
        }
        count.set(listed.count() as u32);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCloneKernel(kernel: Handle<Kernel>, error: Out<Status>) -> Handle<Kernel> {
    create(error, || kernel.get()?.duplicate())
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainKernel(kernel: Handle<Kernel>) -> Status {
    code(kernel.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseKernel(kernel: Handle<Kernel>) -> Status {
    code(kernel.release().map(drop))
}

/// The handle that an argument holds; none if `value` is null.
fn handle_in<T: Object>(bytes: usize, value: In<u8>) -> Result<Option<Handle<T>>> {
    require(bytes == size_of::<Handle<T>>(), Error::InvalidArgSize).map(|()| value.cast().at(0))
}

fn check_image(memory: &Memory, arg: &Arg) -> Result {
    let shape = memory.as_image()?.shape;
    // A parameter's type may go by another name.
    require(
        Shape::from_type_name(arg.type_name).is_none_or(|wanted| wanted == shape),
        Error::InvalidArgValue,
    )?;
    let forbidden = match arg.access {
        Access::None | Access::ReadOnly => cl::MEM_WRITE_ONLY,
        Access::WriteOnly => cl::MEM_READ_ONLY,
        Access::ReadWrite => cl::MEM_WRITE_ONLY | cl::MEM_READ_ONLY,
    };
    require(memory.flags & forbidden == 0, Error::InvalidArgValue)
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArg(kernel: Handle<Kernel>, index: u32, bytes: usize, value: In<u8>) -> Status {
    status(|| {
        let kernel = kernel.borrow()?;
        let arg = kernel.args.get(index as usize).ok_or(Error::InvalidArgIndex)?;
        let in_context = |handle: Handle<Memory>| {
            let memory = handle.get().ok().filter(|memory| memory.context == kernel.program().context);
            memory.ok_or(Error::InvalidMemObject)
        };
        let argument = match arg.kind {
            ArgKind::Value => {
                require(!value.is_null(), Error::InvalidArgValue)?;
                require(bytes == arg.bytes as usize, Error::InvalidArgSize)?;
                Argument::Bytes(value.items(bytes).unwrap_or_default())
            }
            ArgKind::Local => {
                require(value.is_null(), Error::InvalidArgValue)?;
                require(bytes > 0, Error::InvalidArgSize)?;
                Argument::LocalBytes(bytes)
            }
            ArgKind::Global | ArgKind::Constant => {
                match handle_in(bytes, value)?.filter(|handle| !handle.is_null()) {
                    Some(handle) => Argument::Memory(as_buffer(in_context(handle)?)?),
                    None => Argument::Word(0),
                }
            }
            ArgKind::Image => {
                let memory = in_context(handle_in(bytes, value)?.ok_or(Error::InvalidArgValue)?)?;
                check_image(&memory, arg)?;
                Argument::Memory(memory)
            }
            ArgKind::Sampler => {
                let sampler: Ref<Sampler> = handle_in(bytes, value)?.ok_or(Error::InvalidSampler)?.get()?;
                Argument::Word(sampler.bits)
            }
        };
        kernel.set_argument(index as usize, &argument);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelInfo(
    kernel: Handle<Kernel>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (kernel, answer) = (kernel.get()?, Answer { room, value, size });
        match name {
            cl::KERNEL_FUNCTION_NAME => answer.text(kernel.info.name),
            cl::KERNEL_NUM_ARGS => answer.uint(kernel.args.len() as u32),
            cl::KERNEL_REFERENCE_COUNT => answer.uint(kernel.handle_count()),
            cl::KERNEL_CONTEXT => answer.object(Some(&kernel.program().context)),
            cl::KERNEL_PROGRAM => answer.object(Some(kernel.program())),
            cl::KERNEL_ATTRIBUTES => answer.text(kernel.info.attributes),
            _ => Err(Error::InvalidValue),
        }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelArgInfo(
    kernel: Handle<Kernel>,
    index: u32,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (kernel, answer) = (kernel.get()?, Answer { room, value, size });
        let arg = kernel.args.get(index as usize).ok_or(Error::InvalidArgIndex)?;
        let is_known = (cl::KERNEL_ARG_ADDRESS_QUALIFIER..=cl::KERNEL_ARG_NAME).contains(&name);
        require(!is_known || !kernel.program().hides_argument_info(), Error::KernelArgInfoNotAvailable)?;
        match name {
            cl::KERNEL_ARG_ADDRESS_QUALIFIER => answer.uint(match arg.kind {
                ArgKind::Global | ArgKind::Image => cl::KERNEL_ARG_ADDRESS_GLOBAL,
                ArgKind::Constant => cl::KERNEL_ARG_ADDRESS_CONSTANT,
                ArgKind::Local => cl::KERNEL_ARG_ADDRESS_LOCAL,
                ArgKind::Value | ArgKind::Sampler => cl::KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            cl::KERNEL_ARG_ACCESS_QUALIFIER => answer.uint(match arg.access {
                Access::None => cl::KERNEL_ARG_ACCESS_NONE,
                Access::ReadOnly => cl::KERNEL_ARG_ACCESS_READ_ONLY,
                Access::WriteOnly => cl::KERNEL_ARG_ACCESS_WRITE_ONLY,
                Access::ReadWrite => cl::KERNEL_ARG_ACCESS_READ_WRITE,
            }),
            cl::KERNEL_ARG_TYPE_QUALIFIER => answer.ulong(
                (u64::from(arg.is_const) * cl::KERNEL_ARG_TYPE_CONST)
                    | (u64::from(arg.is_restrict) * cl::KERNEL_ARG_TYPE_RESTRICT)
                    | (u64::from(arg.is_volatile) * cl::KERNEL_ARG_TYPE_VOLATILE),
            ),
            cl::KERNEL_ARG_TYPE_NAME => answer.text(arg.type_name),
            cl::KERNEL_ARG_NAME => answer.text(arg.name),
            _ => Err(Error::InvalidValue),
        }
    })
}

/// A null handle stands for the only device.
pub fn chosen_code(kernel: &Kernel, device: Handle<Device>) -> Result<(Ref<Device>, &Code<'static>)> {
    let device = match &kernel.program().devices[..] {
        [only] if device.is_null() => only.clone(),
        _ => device.get()?,
    };
    let code = &kernel.executable(&device).map_err(|_| Error::InvalidDevice)?.code;
    Ok((device, code))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelWorkGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (kernel, answer) = (kernel.get()?, Answer { room, value, size });
        let (device, code) = chosen_code(&kernel, device)?;
        match name {
            cl::KERNEL_WORK_GROUP_SIZE => answer.size(code.max_work_group_size as usize),
            cl::KERNEL_COMPILE_WORK_GROUP_SIZE => {
                answer.list(&kernel.info.required_local_size.unwrap_or_default().map(|items| items as usize))
            }
            cl::KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                answer.size(device.preferred_group_multiple().min(code.max_work_group_size) as usize)
            }
            cl::KERNEL_LOCAL_MEM_SIZE => answer.ulong(kernel.local_memory_bytes(code)),
            cl::KERNEL_PRIVATE_MEM_SIZE => answer.ulong(code.private_memory_bytes),
            cl::KERNEL_GLOBAL_WORK_SIZE if kernel.program().built_in_names().is_some() => {
                answer.list(&[u32::MAX as usize; 3])
            }
            _ => Err(Error::InvalidValue),
        }
    })
}
