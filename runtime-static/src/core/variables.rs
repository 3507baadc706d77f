//! A built program's own copy of its `global` variables.

use core::ptr;
use core::sync::atomic::AtomicU32;

use clbake_format::abi::{Geometry, launch};

use super::lookup::Found;
use super::platform::Device;
use super::schedule;
use crate::device::{Launch, Work};
use crate::error::{Error, Result};
use crate::os::BufferMemory;

pub struct Variables {
    pub bytes: usize,
    memory: BufferMemory,
}

// SAFETY: the memory belongs to this value alone.
unsafe impl Send for Variables {}

impl Variables {
    /// Gives them their first values, which any of the program's kernels can do.
    pub fn new(device: &Device, found: &Found) -> Result<Option<Self>> {
        let code = found.kernels.get(0).and_then(|kernel| found.code_of(device, &kernel));
        let Some(code) = code.filter(|code| code.variable_bytes > 0) else { return Ok(None) };
        let bytes = code.variable_bytes as usize;
        let memory = BufferMemory::new(bytes).ok_or(Error::OutOfResources)?;
        let (global_offset, one, flags) = ([0; 3], [1; 3], launch::INITIALISE);
        let item_ps = AtomicU32::new(0);
        let launch = Launch {
            function: found.bundle.function(code.function).ok_or(Error::InvalidBinary)?,
            arguments: ptr::null(),
            geometry: Geometry {
                global_offset,
                global_size: one,
                local_size: one,
                num_groups: one,
                work_dim: 1,
                flags,
            },
            scratch_bytes: 0,
            variables: memory.data(),
            prints: false,
            flushes_denormals: false,
            item_ps: &item_ps,
        };
        schedule::run_at_once(device.driver, &Work::Launch(launch))?;
        Ok(Some(Self { bytes, memory }))
    }

    pub fn address(&self) -> usize {
        self.memory.data().expose_provenance()
    }
}
