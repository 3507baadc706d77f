//! The driver for designs that speak AlmaIF version 3 with clbake's extension, as the overlay does.

mod code;

use alloc::vec::Vec;
use core::ffi::CStr;

use clbake_format::Digest;
use clbake_format::abi::SCRATCH_ALIGN;
use clbake_format::driver::{ALIGN, Device, Driver, Fault, Launch, Result, Table};
use clbake_format::overlay::*;

use self::code::{CodeMemory, Image};
use super::board::{Board, memory};
use crate::os::now_ns;

#[unsafe(export_name = "clbake_driver_almaif")]
static DRIVER: Table = Table::of::<AlmaIf>();

/// The address of the progress block, in the guard and so out of kernels' reach.
const PROGRESS: u32 = 64;

/// Where the host finds each memory, and its size.
struct Layout {
    buffers: u32,
    buffer_bytes: u32,
    code: u32,
    code_bytes: u32,
    queue: u32,
    cores: u32,
    core_memory_bytes: u32,
}

struct AlmaIf {
    device: &'static Device,
    board: Board,
    layout: Layout,
    code: CodeMemory,
    programs: Vec<&'static [u8]>,
    /// What a core has for scratch.
    own_scratch_bytes: u64,
    clock_mhz: u64,
    /// What the session register holds for as long as the memory is what this driver left there.
    session: u32,
    packets: u32,
    running: Option<Running>,
}

struct Running {
    /// The address of its code.
    code: u32,
    /// A block of the heap, where the cores' own memories are too small.
    scratch: Option<u64>,
}

fn number(device: &Device, key: &CStr) -> Result<u64> {
    let number = device.setting(key).and_then(|text| text.to_str().ok()?.parse().ok());
    number.ok_or_else(|| device.report(Fault::Failed, format_args!("the setting {key:?} is no whole number")))
}

fn wide([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn check_design(board: &mut Board, wanted: u64) -> Result {
    let mut id = [0; 2];
    let is_overlay = board.word(REGISTER_VERSION)? == ALMAIF_VERSION
        && board.word(REGISTER_EXTENSION)? == EXTENSION_VERSION;
    if is_overlay {
        board.read(REGISTER_DESIGN_ID, &mut id)?;
    }
    let help = "help: load the bitstream that was made from this device file by this clbake";
    Err(match wide(id) {
        found if found == wanted => return Ok(()),
        _ if !is_overlay => {
            board.report(Fault::Failed, format_args!("the FPGA holds no clbake overlay\n  {help}"))
        }
        found => board.report(
            Fault::Failed,
            format_args!(
                "the FPGA holds the design {found:016x}, and the kernels are for {wanted:016x}\n  {help}"
            ),
        ),
    })
}

impl AlmaIf {
    /// Empties the queue, and starts the firmware afresh. Memory keeps its contents.
    fn restart(&mut self) -> Result {
        self.board.write(REGISTER_COMMAND, &[COMMAND_RESET])?;
        let mut header = [0; PACKET_BYTES as usize / 4];
        header[queue::LENGTH] = QUEUE_PACKETS;
        self.board.write(self.layout.queue, &header)?;
        self.packets = 0;
        self.board.write(REGISTER_COMMAND, &[COMMAND_RUN])
    }

    fn check_session(&self, found: u32) -> Result {
        if found == self.session {
            return Ok(());
        }
        Err(self
            .device
            .report(Fault::Lost, format_args!("the FPGA was reset or loaded again behind this program")))
    }

    /// A transfer counts only if the memory was still this session's at its end.
    fn confirm(&mut self) -> Result {
        self.board.word(REGISTER_SESSION).and_then(|found| self.check_session(found))
    }

    fn place_code(&mut self, launch: &Launch) -> Result<(u32, u32)> {
        let program = self.programs.get(launch.code as usize).ok_or(Fault::Failed)?;
        let image = program.get(launch.entry as usize..).and_then(Image::read).ok_or(Fault::Failed)?;
        let address = self.code.place(image, |address| {
            memory::write(&mut self.board, self.layout.buffers + address, &image.moved_to(address)?)
        })?;
        Ok((address, address + image.entry))
    }

    fn end_launch(&mut self) -> Option<Running> {
        self.running
            .take()
            .inspect(|ended| ended.scratch.into_iter().for_each(|block| self.device.heap_release(block)))
    }

    fn explain_trap(&mut self, code: u32) -> Result {
        let mut fault = [0; 3];
        self.board.read(REGISTER_FAULT_CAUSE, &mut fault)?;
        let [cause, pc, address] = fault;
        let what = match cause {
            CAUSE_STRAY if address < GUARD_BYTES => "a null pointer",
            CAUSE_STRAY if (CORE_MEMORY - PAGE_BYTES..CORE_MEMORY).contains(&address) => "a full stack",
            CAUSE_STRAY => "an access outside its memory",
            4 | 6 => "a misaligned access",
            _ => "an illegal instruction",
        };
        let offset = pc.wrapping_sub(code);
        let text = format_args!(
            "a kernel trapped on {what}: address {address:#x}, near offset {offset:#x} of its code"
        );
        self.device.report(Fault::Failed, text);
        Ok(())
    }
}

impl Driver for AlmaIf {
    fn probe(device: &'static Device) -> Result {
        Board::probe(device)
    }

    fn open(device: &'static Device) -> Result<Self> {
        let intact = device
            .blob(c"firmware")
            .and_then(|blob| blob.data().filter(|data| Digest::of(data) == blob.digest()));
        let firmware =
            intact.ok_or_else(|| device.report(Fault::Failed, format_args!("its firmware is damaged")))?;
        let design = number(device, c"design-id")?;
        let mut board = Board::open(device, Some(&|board| check_design(board, design)))?;
        let mut get = |offset| board.word(offset);
        let layout = Layout {
            buffers: get(REGISTER_BUFFER_START)?,
            buffer_bytes: get(REGISTER_BUFFER_BYTES)?,
            code: get(REGISTER_CODE_START)?,
            code_bytes: get(REGISTER_CODE_BYTES)?,
            queue: get(REGISTER_QUEUE_START)?,
            cores: get(REGISTER_CORES)?,
            core_memory_bytes: get(REGISTER_CORE_MEMORY_BYTES)?,
        };
        let code_start = layout.code - layout.buffers;
        let mut this = Self {
            code: CodeMemory::new(code_start + firmware.len() as u32..code_start + layout.code_bytes),
            own_scratch_bytes: u64::from(layout.core_memory_bytes)
                .saturating_sub(number(device, c"stack-bytes")?),
            clock_mhz: number(device, c"clock-mhz")?.max(1),
            // Neither of what a dead bus reads as.
            session: now_ns() as u32 & !2 | 1,
            programs: Vec::new(),
            packets: 0,
            running: None,
            device,
            board,
            layout,
        };
        this.board.write(REGISTER_COMMAND, &[COMMAND_RESET])?;
        this.board.write(REGISTER_INTERRUPTS_ON, &[1, this.session])?;
        memory::write(&mut this.board, this.layout.code, firmware)?;
        this.restart()?;
        this.confirm()?;
        device.set_heap(HEAP_START.into(), (this.layout.buffer_bytes - HEAP_START).into());
        Ok(this)
    }

    fn allocate(&mut self, bytes: u64) -> Result<u64> {
        // Buffers that start a multiple of the cache's size apart would keep evicting each other's lines.
        let is_round = bytes.next_multiple_of(ALIGN).is_multiple_of((CACHE_BYTES / 4).into());
        let staggered =
            if is_round { self.device.heap_allocate(bytes + ALIGN) } else { Err(Fault::NoMemory) };
        staggered.or_else(|_| self.device.heap_allocate(bytes))
    }

    fn release(&mut self, address: u64) {
        self.device.heap_release(address);
    }

    fn write(&mut self, to: u64, from: &[u8]) -> Result {
        memory::write(&mut self.board, self.layout.buffers + to as u32, from)?;
        self.confirm()
    }

    fn read(&mut self, to: &mut [u8], from: u64) -> Result {
        memory::read(&mut self.board, self.layout.buffers + from as u32, to)?;
        self.confirm()
    }

    /// Kernels are sent one by one, as they are launched.
    fn load(&mut self, image: &'static [u8]) -> Result<u64> {
        super::number_of(image, &mut self.programs)
    }

    fn unload(&mut self, _: u64) {}

    fn launch(&mut self, launch: &Launch) -> Result {
        // The cores count work-groups in one word, and each overshoots the end once.
        if launch.num_groups.into_iter().fold(1, u64::saturating_mul) > 1 << 31 {
            return Err(self
                .device
                .report(Fault::Failed, format_args!("a launch has over 2^31 work-groups")));
        }
        // After a reset there is no firmware to wait for.
        self.confirm()?;
        let (code, function) = self.place_code(launch)?;
        let scratch_bytes = launch.scratch_bytes.next_multiple_of(SCRATCH_ALIGN as u64);
        let in_heap = || self.device.heap_allocate(scratch_bytes.saturating_mul(self.layout.cores.into()));
        let scratch = (scratch_bytes > self.own_scratch_bytes).then(in_heap).transpose()?;
        self.running = Some(Running { code, scratch });

        let [x, y, z] = launch.local_size.map(|size| size as u32);
        let global = |axis: usize| (launch.local_size[axis] * launch.num_groups[axis]) as u32;
        let mut words = [0; PACKET_BYTES as usize / 4];
        words[packet::HEADER] = packet::DISPATCH | 3 << 16;
        words[packet::LOCAL_SIZE..][..2].copy_from_slice(&[x | y << 16, z]);
        words[packet::GLOBAL_SIZE..][..3].copy_from_slice(&[0, 1, 2].map(global));
        words[packet::SCRATCH_BYTES] = scratch_bytes as u32;
        words[packet::FUNCTION] = function;
        words[packet::ARGUMENTS] = GUARD_BYTES;
        words[packet::GEOMETRY] = GUARD_BYTES + launch.geometry_offset as u32;
        words[packet::SCRATCH] = scratch.unwrap_or(0) as u32;
        words[packet::PROGRESS] = PROGRESS;

        let Layout { buffers, queue, .. } = self.layout;
        memory::write(&mut self.board, buffers + GUARD_BYTES, launch.block())?;
        self.board.write(buffers + PROGRESS, &[0; progress::WORDS])?;
        // The firmware looks at a packet only once the write index has passed it.
        self.board.write(queue + (1 + self.packets % QUEUE_PACKETS) * PACKET_BYTES, &words)?;
        self.packets = self.packets.wrapping_add(1);
        self.board.write(queue + 4 * queue::WRITE_INDEX as u32, &[self.packets])
    }

    fn wait(&mut self, timeout_ns: u64) -> Result<u64> {
        self.board.wait_for_interrupt(timeout_ns)?;
        let mut state = [0; 2];
        self.board.read(REGISTER_SESSION, &mut state)?;
        let [session, is_finished] = state;
        self.check_session(session)?;
        if is_finished == 0 {
            return Err(Fault::Running);
        }
        let mut words = [0; progress::HAS_TRAPPED];
        self.board.write(REGISTER_INTERRUPT_PENDING, &[1])?;
        self.board.read(self.layout.buffers + PROGRESS, &mut words)?;
        let ended = self.end_launch().ok_or(Fault::Failed)?;
        if words[progress::SIGNAL] != progress::DONE {
            self.explain_trap(ended.code)?;
            return self.restart().and(Err(Fault::Failed));
        }
        let [start, finish] = [progress::START, progress::FINISH].map(|at| wide([words[at], words[at + 1]]));
        Ok(finish.wrapping_sub(start).saturating_mul(1000) / self.clock_mhz)
    }

    fn stop(&mut self) -> Result {
        self.end_launch();
        self.restart()
    }
}
