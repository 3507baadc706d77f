//! `[[kernel]]` and `[buffers]`: fixed-function hardware, whose kernels are sets of registers.

use std::mem::offset_of;

use anyhow::{Context, Result, ensure};
use clbake_format::abi::Geometry;
use clbake_format::bundle::{self, ArgKind};
use clbake_format::registers::{CONTROL_BYTES, Step};
use clbake_format::table::Writer;
use serde::{Deserialize, Serialize};

use super::{Blob, DriverParts};

/// The runtime's own, which a device with kernels gets unless it names another.
pub const DRIVER: &str = "registers";

const SCALARS: [(&str, u32); 10] = [
    ("char", 1),
    ("uchar", 1),
    ("short", 2),
    ("ushort", 2),
    ("int", 4),
    ("uint", 4),
    ("long", 8),
    ("ulong", 8),
    ("float", 4),
    ("double", 8),
];

/// The part of the window that holds buffers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Buffers {
    offset: u32,
    bytes: u32,
    /// Where the hardware sees that memory, if not at `offset`.
    address: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct FixedKernel {
    pub name: String,
    #[serde(default)]
    control: u32,
    #[serde(default)]
    args: Vec<FixedArg>,
    /// A register for each dimension. With none, a launch's range is ignored.
    #[serde(default)]
    global_size: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct FixedArg {
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    offset: u32,
}

impl FixedArg {
    /// Its place in the block is left at 0.
    fn describe(&self, word_bytes: u32) -> Result<bundle::Arg<'_>> {
        let read_only = self.type_name.strip_prefix("const ");
        let type_name = read_only.unwrap_or(&self.type_name);
        let pointee = type_name.strip_suffix('*').map(str::trim_end);
        let (_, bytes) = SCALARS.iter().find(|(name, _)| *name == pointee.unwrap_or(type_name)).with_context(|| {
            format!(
                "the argument `{}` has the type `{}`\n  help: give a scalar such as `uint`, or a pointer such as \
                 `float*`, with `const ` before it if the hardware only reads the buffer",
                self.name, self.type_name
            )
        })?;
        let (kind, bytes) =
            if pointee.is_some() { (ArgKind::Global, word_bytes) } else { (ArgKind::Value, *bytes) };
        let is_const = pointee.is_some() && read_only.is_some();
        let may_write = pointee.is_some() && !is_const;
        Ok(bundle::Arg {
            name: &self.name,
            type_name,
            kind,
            is_const,
            may_write,
            bytes,
            ..Default::default()
        })
    }
}

/// A kernel as the runtime packs its arguments, and as the driver hands them on.
pub struct LaidOut<'a> {
    name: &'a str,
    args: Vec<bundle::Arg<'a>>,
    block_bytes: u32,
    image: Vec<u8>,
    /// The offset of each word of the window that it uses.
    registers: Vec<u64>,
}

impl FixedKernel {
    pub fn lay_out(&self, address_bits: u32) -> Result<LaidOut<'_>> {
        let (word_bytes, mut block_bytes) = (address_bits / 8, 0);
        let (mut args, mut steps) = (Vec::new(), Vec::new());
        for own in &self.args {
            let arg = bundle::Arg { offset: block_bytes, ..own.describe(word_bytes)? };
            for part in (0..arg.bytes).step_by(4) {
                steps
                    .push(Step::Write { from: arg.offset + part, register: own.offset.saturating_add(part) });
            }
            block_bytes += arg.bytes.next_multiple_of(word_bytes);
            args.push(arg);
        }
        ensure!(self.global_size.len() <= 3, "`global-size` has more than three dimensions");
        for dimension in (0..3).filter(|_| !self.global_size.is_empty()) {
            let word =
                |field: usize| block_bytes + (field / size_of::<usize>() + dimension) as u32 * word_bytes;
            let (size, offset) =
                (word(offset_of!(Geometry, global_size)), word(offset_of!(Geometry, global_offset)));
            steps.push(match self.global_size.get(dimension) {
                Some(&register) => Step::Write { from: size, register },
                None => Step::Expect { from: size, value: 1 },
            });
            let zeros = [size + 4]
                .into_iter()
                .filter(|_| word_bytes == 8)
                .chain((offset..offset + word_bytes).step_by(4));
            steps.extend(zeros.map(|from| Step::Expect { from, value: 0 }));
        }
        let written = steps.iter().filter_map(|step| match *step {
            Step::Write { register, .. } => Some(register.into()),
            _ => None,
        });
        let control = (0..CONTROL_BYTES).step_by(4).map(|part| u64::from(self.control) + u64::from(part));
        let registers = control.chain(written).collect();
        steps.push(Step::Start { control: self.control });
        let image = steps.into_iter().flat_map(Step::encode).collect();
        Ok(LaidOut { name: &self.name, args, block_bytes, image, registers })
    }
}

impl<'a> LaidOut<'a> {
    pub fn record(&'a self, max_work_group_size: u32, writer: &mut Writer) -> bundle::Kernel<'a> {
        let code =
            bundle::Code { image: &self.image, symbol: self.name, max_work_group_size, ..Default::default() };
        bundle::Kernel {
            name: self.name,
            args: writer.list(&self.args),
            arg_block_bytes: self.block_bytes,
            code: writer.list(&[code]),
            ..Default::default()
        }
    }
}

pub fn check(kernels: &[FixedKernel], buffers: Option<Buffers>, address_bits: u32) -> Result<()> {
    let memory =
        buffers.map_or(0..0, |own| u64::from(own.offset)..u64::from(own.offset) + u64::from(own.bytes));
    if let Some(Buffers { offset, bytes, address }) = buffers {
        let address = address.unwrap_or(offset.into());
        ensure!(!kernels.is_empty(), "`[buffers]` is for a device with a `[[kernel]]`");
        ensure!(
            offset.is_multiple_of(4) && bytes.is_multiple_of(4) && address.is_multiple_of(4) && bytes > 0,
            "`offset`, `bytes` and `address` of `[buffers]` must be multiples of 4, and `bytes` not 0"
        );
        ensure!(
            memory.end < 1 << 32 && u128::from(address) + u128::from(bytes) < 1 << address_bits,
            "`[buffers]` reaches past the last address"
        );
    }
    for (index, kernel) in kernels.iter().enumerate() {
        let name = &kernel.name;
        let is_plain =
            !name.is_empty() && name.chars().all(|next| next.is_ascii_alphanumeric() || "_.".contains(next));
        ensure!(is_plain, "{name:?} cannot name a kernel\n  help: use letters, digits, `_` and `.`");
        ensure!(
            kernels[..index].iter().all(|earlier| earlier.name != *name),
            "two kernels are named `{name}`"
        );
        let LaidOut { args, mut registers, .. } =
            kernel.lay_out(address_bits).with_context(|| format!("kernel `{name}`"))?;
        ensure!(
            buffers.is_some() || args.iter().all(|arg| arg.kind == ArgKind::Value),
            "kernel `{name}` takes a buffer\n  help: say in `[buffers]` where the hardware's memory is"
        );
        registers.sort_unstable();
        for (place, register) in registers.iter().enumerate() {
            ensure!(
                register.is_multiple_of(4),
                "kernel `{name}` has a register at {register:#x}, which is no multiple of 4"
            );
            ensure!(
                !memory.contains(register) && registers.get(place + 1) != Some(register),
                "kernel `{name}` uses the word at {register:#x} twice\n  help: `control` takes four words, a 64-bit \
                 value two, and a pointer `address-bits`; none may lie in `[buffers]`"
            );
        }
    }
    Ok(())
}

/// Adds what the runtime's `drivers/registers` reads.
pub fn add_to(driver: &mut DriverParts, kernels: &[FixedKernel], buffers: Option<Buffers>) {
    let Buffers { offset, bytes, address } =
        buffers.unwrap_or(Buffers { offset: 0, bytes: 0, address: None });
    let words = [offset.into(), bytes.into(), address.unwrap_or(offset.into())].into_iter();
    let words = words.chain(kernels.iter().map(|kernel| kernel.control.into()));
    let bytes = words.flat_map(u64::to_le_bytes).collect();
    driver.blobs.push(Blob { name: "layout".to_owned(), bytes, embed: true });
}
