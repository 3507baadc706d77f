//! The making of a launch for a device with a driver, whose words may differ in size from the host's.

use clbake_format::abi;
use clbake_format::bundle::{Arg, Code};

use super::{Binding, Kernel, NdRange, Values, are_disjoint};
use crate::core::command::Command;
use crate::core::memory::Access;
use crate::core::object::Ref;
use crate::core::offload::{Entry, Launch, Task, store_word};
use crate::core::platform::Device;
use crate::error::{Error, Result, require};

pub fn access(may_write: bool) -> Access {
    if may_write { Access::Update } else { Access::Read }
}

/// Fills in `command`, but for the kernel that it must hold.
pub fn prepare(
    kernel: &Kernel,
    device: &Device,
    code: &Code,
    entry: &Entry,
    range: &NdRange,
    command: &mut Command,
) -> Result {
    command.arguments.try_reserve(entry.block_bytes())?;
    command.arguments.resize(entry.block_bytes(), 0);
    let scratch_bytes = kernel.values.with(|values| {
        require(values.local_memory_bytes(code) <= device.info.local_memory_bytes, Error::OutOfResources)?;
        pack(values, &kernel.args, code, entry, command)
    })?;
    let local = kernel.check_local_size(device, code, range)?;
    let most = u64::MAX >> (64 - device.info.address_bits);
    require(range.global.iter().product::<usize>() as u64 <= most, Error::InvalidGlobalWorkSize)?;
    require(
        (0..3).all(|dim| (range.offset[dim] + range.global[dim]) as u64 <= most),
        Error::InvalidGlobalOffset,
    )?;
    if range.global.contains(&0) {
        command.needs.clear();
        return Ok(());
    }
    let mut geometry = range.geometry();
    if code.launch_flags as usize & abi::launch::DISJOINT_BUFFERS != 0
        && are_disjoint(&command.memory, command.memory.len())
    {
        geometry.flags |= abi::launch::DISJOINT_BUFFERS;
    }
    device.driver.plan(code, local, 0, &mut geometry);
    let scratch_bytes = scratch_bytes + if device.info.vector_bits == 0 { 0 } else { abi::SCRATCH_SLACK };
    command.needs.task = Task::Launch(Launch { entry, geometry, scratch_bytes });
    Ok(())
}

/// Gives the size of scratch. `own` are the arguments as `values` lays them out.
fn pack(values: &Values, own: &[Arg], code: &Code, entry: &Entry, command: &mut Command) -> Result<usize> {
    let mut scratch_bytes = code.scratch_bytes as usize;
    for ((arg, own), binding) in entry.args.iter().zip(own).zip(&values.bindings) {
        let (offset, bytes) = (arg.offset as usize, arg.bytes.min(own.bytes) as usize);
        match *binding {
            Binding::Unset | Binding::Pointer(..) => return Err(Error::InvalidKernelArgs),
            Binding::InBlock => {
                command.arguments[offset..][..bytes]
                    .copy_from_slice(&values.block[own.offset as usize..][..bytes]);
            }
            Binding::Local(bytes) => {
                store_word(&mut command.arguments, offset, entry.word_bytes, scratch_bytes as u64);
                scratch_bytes += bytes.next_multiple_of(abi::SCRATCH_ALIGN);
            }
            Binding::Memory(weak) => {
                weak.upgrade_into(&mut command.memory).ok_or(Error::InvalidKernelArgs)?;
                let memory: &Ref<_> = command.memory.last().ok_or(Error::InvalidKernelArgs)?;
                command.needs.add_whole(memory, access(arg.may_write), offset)?;
            }
        }
    }
    Ok(scratch_bytes)
}
