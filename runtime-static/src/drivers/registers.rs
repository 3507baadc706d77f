//! The driver for fixed-function hardware with the control registers of Vitis HLS's `ap_ctrl_hs`.

use alloc::vec::Vec;

use clbake_format::driver::{Device, Driver, Fault, Launch, Result, Table};
use clbake_format::registers::Step;

use super::board::{Board, memory};

#[unsafe(export_name = "clbake_driver_registers")]
static DRIVER: Table = Table::of::<Registers>();

/// Bits of the control register. `START` clears once the hardware has taken its arguments.
const START: u32 = 1;
const IDLE: u32 = 4;
/// The offsets, from the control register, of the two interrupt enables and the interrupt status.
const ENABLES: u32 = 4;
const STATUS: u32 = 12;

struct Registers {
    device: &'static Device,
    board: Board,
    buffers: Buffers,
    images: Vec<&'static [u8]>,
    /// Of the kernel that was started last.
    control: u32,
}

struct Buffers {
    offset: u64,
    bytes: u64,
    address: u64,
}

/// Also gives each kernel's control register.
fn layout(device: &Device) -> Result<(Buffers, impl Iterator<Item = u32> + use<>)> {
    let blob = device.blob(c"layout").and_then(|blob| blob.data()).unwrap_or_default();
    let mut words = blob.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    let (Some(offset), Some(bytes), Some(address)) = (words.next(), words.next(), words.next()) else {
        return Err(device.report(Fault::Failed, format_args!("its device file has no [[kernel]]")));
    };
    Ok((Buffers { offset, bytes, address }, words.map(|control| control as u32)))
}

impl Registers {
    /// The done bit is not used, as it clears when it is read, and a serial link may read twice.
    fn is_idle(&mut self, control: u32) -> Result<bool> {
        Ok(self.board.word(control)? & (START | IDLE) == IDLE)
    }

    /// Writing a status bit toggles it.
    fn clear_interrupt(&mut self, control: u32) -> Result {
        let status = self.board.word(control + STATUS)?;
        if status == 0 { Ok(()) } else { self.board.write(control + STATUS, &[status]) }
    }

    fn window_offset(&self, address: u64) -> u32 {
        (address - self.buffers.address + self.buffers.offset) as u32
    }
}

impl Driver for Registers {
    fn probe(device: &'static Device) -> Result {
        device.memory_bytes.set(layout(device)?.0.bytes);
        Board::probe(device)
    }

    fn open(device: &'static Device) -> Result<Self> {
        let (buffers, controls) = layout(device)?;
        device.set_heap(buffers.address, buffers.bytes);
        let mut driver =
            Self { device, board: Board::open(device, None)?, buffers, images: Vec::new(), control: 0 };
        for control in controls {
            if !driver.is_idle(control)? {
                return Err(device.report(
                    Fault::Failed,
                    format_args!(
                        "the control register at {control:#x} does not say idle\n  \
                         help: check `control` in the device file, or reset the hardware; a `loader` in [board] does so"
                    ),
                ));
            }
            driver.clear_interrupt(control)?;
            driver.board.write(control + ENABLES, &[1, 1])?;
        }
        Ok(driver)
    }

    fn write(&mut self, to: u64, from: &[u8]) -> Result {
        let offset = self.window_offset(to);
        memory::write(&mut self.board, offset, from)
    }

    fn read(&mut self, to: &mut [u8], from: u64) -> Result {
        let offset = self.window_offset(from);
        memory::read(&mut self.board, offset, to)
    }

    fn load(&mut self, image: &'static [u8]) -> Result<u64> {
        super::number_of(image, &mut self.images)
    }

    /// Nothing of an image is on the device.
    fn unload(&mut self, _code: u64) {}

    fn launch(&mut self, launch: &Launch) -> Result {
        let word = |from: u32| {
            launch.block()[from as usize..].first_chunk().map_or(0, |&word| u32::from_le_bytes(word))
        };
        for step in Step::decode_all(self.images[launch.code as usize]) {
            match step {
                Step::Write { from, register } => self.board.write(register, &[word(from)])?,
                Step::Expect { from, value } if word(from) == value => {}
                Step::Expect { .. } => {
                    let limits =
                        "a global offset, a size over 32 bits, or more dimensions than its `global-size`";
                    return Err(self
                        .device
                        .report(Fault::Unsupported, format_args!("a kernel cannot take {limits}")));
                }
                Step::Start { control } => {
                    self.control = control;
                    self.board.write(control, &[START])?;
                }
            }
        }
        Ok(())
    }

    fn wait(&mut self, timeout_ns: u64) -> Result<u64> {
        if !self.is_idle(self.control)? {
            self.board.wait_for_interrupt(timeout_ns)?;
            return Err(Fault::Running);
        }
        self.clear_interrupt(self.control).and(Ok(0))
    }
}
