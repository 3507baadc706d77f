//! The launch of a kernel through a driver.

use alloc::vec::Vec;
use core::ffi::CStr;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use clbake_format::abi::{Geometry, print_buffer};
use clbake_format::bundle::{self, Arg, Code};
use clbake_format::driver::{self, Fault};

use super::holders::NOBODY;
use super::{Access, Room};
use crate::core::event::Event;
use crate::core::graph::GRAPH;
use crate::device::accelerator::Block;
use crate::device::cpu::print_records;
use crate::error::Result;
use crate::fallible::{collect, concat, filled};
use crate::os;

/// A kernel as one device takes it.
pub struct Entry {
    /// With a final NUL.
    name: Vec<u8>,
    code: Code<'static>,
    pub args: Vec<Arg<'static>>,
    pub word_bytes: usize,
    /// In a kernel that prints, the last argument is the address of its print buffer.
    argument_bytes: usize,
    print_bytes: usize,
    /// How long the last launch took, or `u32::MAX`.
    last_ns: AtomicU32,
}

impl Entry {
    pub fn new(
        device: &bundle::Device,
        kernel: &bundle::Kernel<'static>,
        code: Code<'static>,
    ) -> Result<Self> {
        Ok(Self {
            name: concat(&[code.symbol.as_bytes(), b"\0"])?,
            code,
            args: collect(kernel.args.iter().map(Ok))?,
            word_bytes: device.address_bits as usize / 8,
            argument_bytes: kernel.arg_block_bytes as usize,
            print_bytes: print_buffer::HEADER_BYTES + device.printf_buffer_bytes as usize,
            last_ns: AtomicU32::new(u32::MAX),
        })
    }

    fn geometry_offset(&self) -> usize {
        self.argument_bytes.next_multiple_of(self.word_bytes)
    }

    pub fn block_bytes(&self) -> usize {
        self.geometry_offset() + size_of::<Geometry>() / size_of::<usize>() * self.word_bytes
    }
}

/// Writes a word of the device into a block.
pub fn store_word(block: &mut [u8], offset: usize, word_bytes: usize, word: u64) {
    block[offset..][..word_bytes].copy_from_slice(&word.to_le_bytes()[..word_bytes]);
}

pub struct Launch {
    /// The command holds the kernel that owns it.
    pub entry: *const Entry,
    pub geometry: Geometry,
    pub scratch_bytes: usize,
}

/// A print buffer on the device, and its copy on the host.
struct Printer {
    block: Block,
    host: Vec<u8>,
}

impl Launch {
    fn entry(&self) -> &Entry {
        // SAFETY: the command holds the kernel that owns the entry.
        unsafe { &*self.entry }
    }

    pub(super) fn expected_ps(&self) -> u64 {
        u64::from(self.entry().last_ns.load(Relaxed)) * 1000
    }

    /// `block` has all arguments but the addresses.
    pub(super) fn run(&self, room: &mut Room, block: &mut [u8], event: &Event) -> driver::Result {
        let (entry, session) = (self.entry(), room.session);
        let name = CStr::from_bytes_until_nul(&entry.name).unwrap_or_default();
        let tell = |what| session.device.tell(format_args!("kernel `{}` {what}", entry.code.symbol));
        room.image = entry.code.image;
        let (code, printer) =
            room.fill(|room| self.stage(room, block)).inspect_err(|_| tell("did not start"))?;

        // SAFETY: the name and the block outlive this function.
        let mut launch = unsafe { driver::Launch::new(name, block) };
        (launch.code, launch.entry, launch.geometry_offset) =
            (code, entry.code.function.into(), entry.geometry_offset());
        launch.local_size = self.geometry.local_size.map(|items| items as u64);
        launch.num_groups = self.geometry.num_groups.map(|groups| groups as u64);
        (launch.scratch_bytes, launch.stack_bytes) =
            (self.scratch_bytes as u64, entry.code.stack_bytes.into());
        launch.is_timed = event.is_profiled.into();
        let start_ns = os::now_ns();
        let result = room.insist(false, |_| session.run(&launch));
        let taken_ns = os::now_ns() - start_ns;
        entry.last_ns.store(taken_ns.try_into().unwrap_or(u32::MAX), Relaxed);

        let mut written = room.uses.iter().filter(|used| used.access != Access::Read);
        let busy_ns = match result {
            Ok(busy_ns) => busy_ns,
            Err(Fault::NoMemory) => {
                tell("did not start, for want of memory on the device");
                return Err(Fault::NoMemory);
            }
            Err(Fault::Unsupported) => {
                tell("did not start");
                return Err(Fault::Failed);
            }
            Err(fault) => {
                tell("failed");
                written.try_for_each(|used| used.give_to(NOBODY))?;
                // What it printed first may say why.
                _ = printer.filter(|_| fault != Fault::Lost).map(Printer::print);
                return Err(fault);
            }
        };
        written.try_for_each(|used| used.give_to_device(room.station.bit))?;
        if event.is_profiled {
            let end_ns = start_ns + if busy_ns == 0 { taken_ns } else { busy_ns.min(taken_ns) };
            GRAPH.with(|graph| graph.set_run_times(event, start_ns, end_ns));
        }
        printer.map_or(Ok(()), Printer::print)
    }

    /// Completes the block, and gives the kernel's code and its print buffer.
    fn stage(&self, room: &mut Room, block: &mut [u8]) -> driver::Result<(u64, Option<Printer>)> {
        let entry = self.entry();
        let mut store = |offset, word| store_word(block, offset, entry.word_bytes, word);
        for used in room.uses {
            store(used.slot, room.place(used)?);
        }
        let Geometry { global_offset, global_size, local_size, num_groups, work_dim, flags } = self.geometry;
        let words = [global_offset, global_size, local_size, num_groups].into_iter().flatten();
        for (index, word) in words.chain([work_dim, flags]).enumerate() {
            store(entry.geometry_offset() + index * entry.word_bytes, word as u64);
        }
        let code = room.insist(true, |room| room.session.load(entry.code.image))?;
        let printer = entry.code.prints.then(|| Printer::new(room, entry.print_bytes)).transpose()?;
        if let Some(printer) = &printer {
            store(entry.argument_bytes - entry.word_bytes, printer.block.address);
        }
        Ok((code, printer))
    }
}

impl Printer {
    fn new(room: &mut Room, bytes: usize) -> driver::Result<Self> {
        let mut host = filled(0, bytes).map_err(|_| Fault::NoMemory)?;
        store_word(&mut host, print_buffer::END, 4, print_buffer::HEADER_BYTES as u64);
        store_word(&mut host, print_buffer::CAPACITY, 4, bytes as u64);
        // SAFETY: a printer drops its block before its bytes, and transfers stay within them.
        let block =
            room.insist(false, |room| unsafe { Block::new(room.session, host.as_mut_ptr(), bytes) })?;
        block.upload(0..print_buffer::HEADER_BYTES)?;
        Ok(Self { block, host })
    }

    fn print(self) -> driver::Result {
        self.block.download(0..print_buffer::HEADER_BYTES)?;
        let end = self.host[print_buffer::END..].first_chunk().map_or(0, |&word| u32::from_le_bytes(word));
        let records = print_buffer::HEADER_BYTES..(end as usize).min(self.host.len());
        if !records.is_empty() {
            self.block.download(records.clone())?;
            print_records(&self.host[records]);
        }
        Ok(())
    }
}
