//! Programs from SPIR-V.

use clbake_format::bundle::optional::SPIRV;

use super::pointer::{In, Out};
use super::program::chosen_devices;
use super::{Status, create, status};
use crate::core::context::Context;
use crate::core::object::Handle;
use crate::core::program::{Origin, Program, Source};
use crate::error::{Error, require};

#[unsafe(no_mangle)]
pub extern "C" fn clCreateProgramWithIL(
    context: Handle<Context>,
    module: In<u8>,
    bytes: usize,
    error: Out<Status>,
) -> Handle<Program> {
    create(error, || {
        let context = context.get()?;
        context.require(SPIRV)?;
        let (source, devices) =
            (Source::from_spirv(module.items(bytes)?)?, chosen_devices(&context.devices, &[])?);
        Program::new(context, devices, Origin::Source(source))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetProgramSpecializationConstant(
    program: Handle<Program>,
    id: u32,
    bytes: usize,
    value: In<u8>,
) -> Status {
    status(|| {
        let program = program.get()?;
        program.context.require(SPIRV)?;
        program.with_module(|module| {
            let constant = module.constant(id, 0).ok_or(Error::InvalidSpecId)?;
            require(bytes == constant.ty.bytes, Error::InvalidValue)?;
            module.specialise(
                id,
                value.items(bytes)?.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)),
            );
            Ok(())
        })
    })
}
