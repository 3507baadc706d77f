//! Samplers.

use alloc::vec::Vec;

use super::info::Answer;
use super::pointer::{In, Out, repeats_name};
use super::{Status, code, create, status};
use crate::cl;
use crate::core::context::Context;
use crate::core::object::Handle;
use crate::core::sampler::{Mode, Sampler};
use crate::error::{Error, require};
use crate::fallible::copy_of;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSampler(
    context: Handle<Context>,
    normalized: u32,
    addressing: u32,
    filter: u32,
    error: Out<Status>,
) -> Handle<Sampler> {
    create(error, || Sampler::new(context.get()?, Mode { normalized, addressing, filter }, Vec::new()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: In<u64>,
    error: Out<Status>,
) -> Handle<Sampler> {
    create(error, || {
        let (context, list) = (context.get()?, properties.properties()?);
        let mut mode = Mode { normalized: 1, addressing: cl::ADDRESS_CLAMP, filter: cl::FILTER_NEAREST };
        for &[name, value] in list.as_chunks().0 {
            match (u32::try_from(name), u32::try_from(value)) {
                (Ok(cl::SAMPLER_NORMALIZED_COORDS), Ok(value)) => mode.normalized = value,
                (Ok(cl::SAMPLER_ADDRESSING_MODE), Ok(value)) => mode.addressing = value,
                (Ok(cl::SAMPLER_FILTER_MODE), Ok(value)) => mode.filter = value,
                _ => return Err(Error::InvalidValue),
            }
        }
        require(!repeats_name(list), Error::InvalidValue)?;
        Sampler::new(context, mode, copy_of(list)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainSampler(sampler: Handle<Sampler>) -> Status {
    code(sampler.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseSampler(sampler: Handle<Sampler>) -> Status {
    code(sampler.release().map(drop))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetSamplerInfo(
    sampler: Handle<Sampler>,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|| {
        let (sampler, answer) = (sampler.get()?, Answer { room, value, size });
        match name {
            cl::SAMPLER_REFERENCE_COUNT => answer.uint(sampler.handle_count()),
            cl::SAMPLER_CONTEXT => answer.object(Some(&sampler.context)),
            cl::SAMPLER_NORMALIZED_COORDS => answer.uint(sampler.mode.normalized),
            cl::SAMPLER_ADDRESSING_MODE => answer.uint(sampler.mode.addressing),
            cl::SAMPLER_FILTER_MODE => answer.uint(sampler.mode.filter),
            cl::SAMPLER_PROPERTIES => answer.list(&sampler.property_list),
            _ => Err(Error::InvalidValue),
        }
    })
}
