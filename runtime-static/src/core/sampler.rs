//! Samplers.

use alloc::vec::Vec;

use clbake_format::abi::sampler;

use super::context::Context;
use super::object::{Ref, object};
use crate::cl;
use crate::error::{Error, Result};

pub struct Sampler {
    pub context: Ref<Context>,
    pub mode: Mode,
    /// The mode as kernels take it.
    pub bits: usize,
    /// As the application gave it, with the final 0.
    pub property_list: Vec<u64>,
}
object!(Sampler, InvalidSampler);

#[derive(Clone, Copy)]
pub struct Mode {
    pub normalized: u32,
    pub addressing: u32,
    pub filter: u32,
}

impl Sampler {
    pub fn new(context: Ref<Context>, mode: Mode, property_list: Vec<u64>) -> Result<Ref<Self>> {
        context.require_images()?;
        let normalized = match mode.normalized {
            0 => 0,
            1 => sampler::NORMALIZED_COORDS,
            _ => return Err(Error::InvalidValue),
        };
        let addressing = match mode.addressing {
            cl::ADDRESS_NONE => sampler::ADDRESS_NONE,
            cl::ADDRESS_CLAMP_TO_EDGE => sampler::ADDRESS_CLAMP_TO_EDGE,
            cl::ADDRESS_CLAMP => sampler::ADDRESS_CLAMP,
            cl::ADDRESS_REPEAT => sampler::ADDRESS_REPEAT,
            cl::ADDRESS_MIRRORED_REPEAT => sampler::ADDRESS_MIRRORED_REPEAT,
            _ => return Err(Error::InvalidValue),
        };
        let filter = match mode.filter {
            cl::FILTER_NEAREST => sampler::FILTER_NEAREST,
            cl::FILTER_LINEAR => sampler::FILTER_LINEAR,
            _ => return Err(Error::InvalidValue),
        };
        Ref::new(Self { context, mode, bits: normalized | addressing | filter, property_list })
    }
}
