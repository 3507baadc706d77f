//! Kernels: their arguments, and the making of a launch.

#[cfg(feature = "drivers")]
mod remote;

use alloc::vec::Vec;
use core::sync::atomic::AtomicU32;

use clbake_format::abi::{self, Geometry, KernelFn};
use clbake_format::bundle::{self, Arg, ArgKind, Code, optional::NON_UNIFORM_WORK_GROUPS};

use super::command::Command;
use super::lookup::Found;
use super::memory::Memory;
use super::object::{Ref, Weak, object};
use super::platform::Device;
use super::program::Program;
use crate::device::{Launch, Runner, Work};
use crate::error::{Error, Result, require};
use crate::fallible::{TryGrow, collect, copy_of, filled};
use crate::os;
use crate::sync::{Domain, Locked};

pub struct Kernel {
    attachment: Attachment,
    pub info: bundle::Kernel<'static>,
    pub args: Vec<Arg<'static>>,
    /// One for each of the program's devices.
    executables: Vec<Option<Executable>>,
    values: Locked<Values>,
}
object!(Kernel, InvalidKernel);

/// Keeps a program from being built again.
pub struct Attachment(Ref<Program>);

impl Attachment {
    /// Also gives the program's executable for each of its devices.
    pub fn new(program: &Ref<Program>) -> Result<(Self, Vec<Option<Found>>)> {
        let executables = program.attach_kernel()?;
        Ok((Self(program.clone()), executables))
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.0.detach_kernel();
    }
}

/// A kernel's code for one device.
pub struct Executable {
    pub code: Code<'static>,
    /// None on a device with a driver.
    function: Option<KernelFn>,
    #[cfg(feature = "drivers")]
    entry: Option<super::offload::Entry>,
    flushes_denormals: bool,
    variables: usize,
    #[cfg(feature = "record")]
    program_id: clbake_format::Digest,
    item_ps: AtomicU32,
}

struct Values {
    /// The argument block, but for what [`Binding`] leaves to the launch.
    block: Vec<u8>,
    bindings: Vec<Binding>,
}

#[derive(Clone, Copy)]
enum Binding {
    Unset,
    InBlock,
    Local(usize),
    /// Weak, since an argument must not put off a buffer's destructor.
    Memory(Weak<Memory>),
    /// In the block, and in the allocation that is named, if any.
    Pointer(Option<Weak<Memory>>, u8),
}

/// An argument that suits its parameter.
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    /// A sampler, or a null pointer.
    Word(usize),
    LocalBytes(usize),
    Memory(Ref<Memory>),
    /// Into shared virtual memory. The flags are [`abi::launch`] bits.
    Pointer {
        address: usize,
        owner: Option<Ref<Memory>>,
        flags: u8,
    },
}

/// What the application asks of a launch. Dimensions past `dimensions` have size 1 and offset 0.
pub struct NdRange {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

impl NdRange {
    /// With no local size chosen yet.
    fn geometry(&self) -> Geometry {
        Geometry {
            global_offset: self.offset,
            global_size: self.global,
            local_size: [1; 3],
            num_groups: self.global,
            work_dim: self.dimensions,
            flags: 0,
        }
    }
}

impl Kernel {
    /// `place` is where in the program to look first.
    pub fn new(program: &Ref<Program>, name: &[u8], place: usize) -> Result<Ref<Self>> {
        let (attachment, found) = Attachment::new(program)?;
        let named = |found: &Found| find_kernel(found, name, place);
        let info = found
            .iter()
            .flatten()
            .find_map(named)
            .filter(|info| program.offers(info.name))
            .ok_or(Error::InvalidKernelName)?;
        // Values are kept in the CPU's layout if there is one, so that its launches only copy them.
        #[cfg(feature = "drivers")]
        let info = (found.iter().zip(&program.devices).filter(|(_, device)| device.station.is_none()))
            .find_map(|(found, _)| named(found.as_ref()?))
            .unwrap_or(info);
        let executables = collect(found.iter().zip(&program.devices).map(|(found, device)| {
            let Some(found) = found else { return Ok(None) };
            let kernel = named(found).filter(|kernel| same_parameters(device, kernel, &info));
            Executable::load(device, found, &kernel.ok_or(Error::InvalidKernelDefinition)?)
        }))?;
        let args = collect(info.args.iter().map(Ok))?;
        let block = filled(0, info.arg_block_bytes as usize)?;
        let values =
            Locked::new(Domain::Objects, Values { block, bindings: filled(Binding::Unset, args.len())? });
        Ref::new(Self { attachment, info, args, executables, values })
    }

    /// A kernel with the same arguments.
    pub fn duplicate(&self) -> Result<Ref<Self>> {
        let copy = Self::new(self.program(), self.info.name.as_bytes(), 0)?;
        let (block, bindings) =
            self.values.with(|values| (copy_of(&values.block), copy_of(&values.bindings)));
        let values = Values { block: block?, bindings: bindings? };
        copy.values.with(|own| *own = values);
        Ok(copy)
    }

    pub fn program(&self) -> &Ref<Program> {
        &self.attachment.0
    }

    pub fn executable(&self, device: &Ref<Device>) -> Result<&Executable> {
        let index = self.program().device_index(device).ok();
        index.and_then(|index| self.executables[index].as_ref()).ok_or(Error::InvalidProgramExecutable)
    }

    pub fn set_argument(&self, index: usize, argument: &Argument) {
        self.values.with(|values| {
            let mut in_block = |bytes: &[u8]| {
                store(&mut values.block, &self.args[index], bytes);
                Binding::InBlock
            };
            values.bindings[index] = match argument {
                Argument::Bytes(bytes) => in_block(bytes),
                Argument::Word(word) => {
                    // A device's words may be narrower than the host's.
                    in_block(&word.to_le_bytes()[..size_of::<usize>().min(self.args[index].bytes as usize)])
                }
                Argument::LocalBytes(bytes) => Binding::Local(*bytes),
                Argument::Memory(memory) => Binding::Memory(memory.downgrade()),
                Argument::Pointer { address, owner, flags } => {
                    in_block(&address.to_ne_bytes());
                    Binding::Pointer(owner.as_ref().map(Ref::downgrade), *flags)
                }
            }
        });
    }

    /// What the kernel declares, and the `local` arguments that are set.
    pub fn local_memory_bytes(&self, code: &Code) -> u64 {
        self.values.with(|values| values.local_memory_bytes(code))
    }

    fn check_local_size(&self, device: &Device, code: &Code, range: &NdRange) -> Result<Option<[usize; 3]>> {
        let required = self.info.required_local_size.map(|size| size.map(|items| items as usize));
        let Some(local) = range.local.or(required) else { return Ok(None) };
        require(required.is_none_or(|required| required == local), Error::InvalidWorkGroupSize)?;
        let limit = device.info.max_work_group_size as usize;
        require(local.iter().all(|&items| items <= limit), Error::InvalidWorkItemSize)?;
        let items = local[0].saturating_mul(local[1]).saturating_mul(local[2]);
        require((1..=code.max_work_group_size as usize).contains(&items), Error::InvalidWorkGroupSize)?;
        let divides = (0..3).all(|dim| range.global[dim].is_multiple_of(local[dim]));
        require(
            divides || self.info.allows_partial_groups && device.has(NON_UNIFORM_WORK_GROUPS),
            Error::InvalidWorkGroupSize,
        )?;
        Ok(Some(local))
    }

    /// Fills in `command` with a launch of the arguments as they are now.
    pub fn prepare(
        kernel: Ref<Self>,
        device: &Ref<Device>,
        range: &NdRange,
        command: &mut Command,
    ) -> Result {
        let executable = kernel.executable(device)?;
        let code = &executable.code;
        command.memory.try_reserve(kernel.args.len())?;
        #[cfg(feature = "drivers")]
        if let Some(entry) = &executable.entry {
            remote::prepare(&kernel, device, code, entry, range, command)?;
            command.kernel = Some(kernel);
            return Ok(());
        }
        let bound = kernel.values.with(|values| values.bind(&kernel.args, device, code, command))?;
        let local = kernel.check_local_size(device, code, range)?;
        if range.global.contains(&0) {
            return Ok(());
        }
        #[cfg(feature = "record")]
        range.local.inspect(|&local| crate::record::launched(&executable.program_id, local));
        let wants_disjoint = code.launch_flags as usize & abi::launch::DISJOINT_BUFFERS != 0;
        let mut geometry = range.geometry();
        #[cfg(feature = "drivers")]
        for (index, memory) in command.memory.iter().enumerate() {
            command.needs.add_whole(memory, remote::access(index < bound.writable), 0)?;
        }
        if wants_disjoint && bound.knows_extents && are_disjoint(&command.memory, bound.writable) {
            geometry.flags |= abi::launch::DISJOINT_BUFFERS;
        }
        let buffer_bytes = if os::IS_BARE { 0 } else { distinct_bytes(&command.memory) };
        geometry.flags |= usize::from(bound.flags);
        if bound.flags != 0 && buffer_bytes as u64 > abi::INTERIOR_REACH {
            geometry.flags |= abi::launch::UNBOUNDED;
        }
        device.driver.plan(code, local, buffer_bytes, &mut geometry);
        let is_scalar = os::IS_BARE && code.gang == [1; 3];
        let scratch_bytes = bound.scratch_bytes + if is_scalar { 0 } else { abi::SCRATCH_SLACK };
        Runner::reserve(scratch_bytes)?;
        command.work = Work::Launch(Launch {
            function: executable.function.ok_or(Error::InvalidProgramExecutable)?,
            arguments: command.arguments.as_ptr(),
            geometry,
            scratch_bytes,
            variables: core::ptr::with_exposed_provenance_mut(executable.variables),
            prints: code.prints,
            flushes_denormals: executable.flushes_denormals,
            item_ps: &executable.item_ps,
        });
        command.kernel = Some(kernel);
        Ok(())
    }
}

impl Executable {
    fn load(device: &Device, found: &Found, kernel: &bundle::Kernel<'static>) -> Result<Option<Self>> {
        let Some(code) = found.code_of(device, kernel) else { return Ok(None) };
        Ok(Some(Self {
            code,
            function: found.bundle.function(code.function).filter(|_| device.driver_record().is_none()),
            #[cfg(feature = "drivers")]
            entry: device
                .station
                .map(|_| super::offload::Entry::new(&device.info, kernel, code))
                .transpose()?,
            flushes_denormals: found.flushes_denormals,
            variables: found.variables,
            #[cfg(feature = "record")]
            program_id: found.token.id,
            item_ps: AtomicU32::new(0),
        }))
    }
}

struct Bound {
    scratch_bytes: usize,
    /// How many of the command's memory objects, which come first, the kernel may write.
    writable: usize,
    /// Whether those objects hold all that the arguments point to.
    knows_extents: bool,
    flags: u8,
}

impl Bound {
    /// Puts the object that was just added for `arg` in its place.
    fn sort_last(&mut self, arg: &Arg, memory: &mut [Ref<Memory>]) {
        if arg.may_write {
            memory.swap(self.writable, memory.len() - 1);
            self.writable += 1;
        }
    }
}

impl Values {
    fn local_memory_bytes(&self, code: &Code) -> u64 {
        self.bindings.iter().fold(code.local_memory_bytes, |total, binding| match binding {
            Binding::Local(bytes) => total.saturating_add(*bytes as u64),
            _ => total,
        })
    }

    /// Gives `command` its argument block and its memory objects, for which it has room.
    fn bind(&self, args: &[Arg], device: &Device, code: &Code, command: &mut Command) -> Result<Bound> {
        require(self.local_memory_bytes(code) <= device.info.local_memory_bytes, Error::OutOfResources)?;
        command.arguments.try_extend(&self.block)?;
        let mut bound =
            Bound { scratch_bytes: code.scratch_bytes as usize, writable: 0, knows_extents: true, flags: 0 };
        for (arg, binding) in args.iter().zip(&self.bindings) {
            let (word, size) = match *binding {
                Binding::Unset => return Err(Error::InvalidKernelArgs),
                Binding::InBlock => (None, 0),
                Binding::Local(bytes) => {
                    let offset = bound.scratch_bytes;
                    bound.scratch_bytes += bytes.next_multiple_of(abi::SCRATCH_ALIGN);
                    (Some(offset), bytes)
                }
                Binding::Memory(weak) => {
                    let memory = weak.upgrade_into(&mut command.memory).ok_or(Error::InvalidKernelArgs)?;
                    let address = match &memory.image {
                        Some(image) if arg.kind == ArgKind::Image => {
                            (&raw const image.layout).expose_provenance()
                        }
                        _ => memory.data.expose_provenance(),
                    };
                    let size = memory.bytes;
                    bound.sort_last(arg, &mut command.memory);
                    (Some(address), size)
                }
                Binding::Pointer(..) if os::IS_BARE => (None, 0),
                Binding::Pointer(owner, flags) => {
                    match owner.and_then(|weak| weak.upgrade_into(&mut command.memory)) {
                        Some(_) => bound.sort_last(arg, &mut command.memory),
                        None => bound.knows_extents = false,
                    }
                    bound.flags |= flags;
                    (None, abi::UNKNOWN_SIZE)
                }
            };
            word.inspect(|word| store(&mut command.arguments, arg, &word.to_ne_bytes()));
            if code.launch_flags as usize & abi::launch::SIZES != 0 {
                command.arguments.try_extend(&size.to_ne_bytes())?;
            }
        }
        Ok(bound)
    }
}

fn find_kernel(found: &Found, name: &[u8], place: usize) -> Option<bundle::Kernel<'static>> {
    let kernels = found.kernels;
    let places = (0..kernels.len()).map(|step| (place + step) % kernels.len());
    places.filter_map(|place| kernels.get(place)).find(|kernel| kernel.name.as_bytes() == name)
}

fn store(block: &mut [u8], arg: &Arg, value: &[u8]) {
    block[arg.offset as usize..][..value.len()].copy_from_slice(value);
}

/// Whether one list of values suits both. A device with a driver has a layout of its own.
fn same_parameters(device: &Device, first: &bundle::Kernel, second: &bundle::Kernel) -> bool {
    let shape = |arg: Arg| match cfg!(feature = "drivers") && !device.info.driver.is_empty() {
        true => (arg.kind, 0, if arg.kind == ArgKind::Value { arg.bytes } else { 0 }, false),
        false => (arg.kind, arg.offset, arg.bytes, arg.may_write),
    };
    first.args.iter().map(shape).eq(second.args.iter().map(shape))
        && first.required_local_size == second.required_local_size
}

/// Whether none of the first `writable` objects overlaps any other.
fn are_disjoint(memory: &[Ref<Memory>], writable: usize) -> bool {
    (0..writable).all(|index| memory[index + 1..].iter().all(|other| !other.overlaps(&memory[index])))
}

/// The size of the objects together, counting one that is passed twice once.
fn distinct_bytes(memory: &[Ref<Memory>]) -> usize {
    let first_uses = memory.iter().enumerate().filter(|&(index, object)| !memory[..index].contains(object));
    first_uses.fold(0, |total, (_, object)| total.saturating_add(object.bytes))
}
