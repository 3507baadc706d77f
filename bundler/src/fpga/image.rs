//! Links the overlay's firmware, and each kernel into an image that the driver can put anywhere.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Context, Result};
use clbake_format::Digest;
use clbake_format::overlay::{PAGE_BYTES, image};
use object::elf::{R_RISCV_32, R_RISCV_HI20};
use object::{Object, ObjectSection, RelocationFlags};
use serde::Serialize;

use super::Overlay;
use crate::cache::Cache;
use crate::files;
use crate::{compile, runtime, tools};

/// For the firmware's frames under a kernel's, and a support routine's above.
const SPARE_STACK_BYTES: u64 = 512;

/// What turns the compiler's objects into code for one overlay.
#[derive(Clone, Debug, Serialize)]
pub struct Toolkit {
    #[serde(with = "serde_bytes")]
    pub firmware: Vec<u8>,
    #[serde(with = "serde_bytes")]
    support: Vec<u8>,
    pub support_routines: BTreeSet<String>,
    code_room: u32,
    stack_bytes: u32,
}

impl Toolkit {
    pub fn new(overlay: &Overlay, cache: &Cache) -> Result<Self> {
        let built = runtime::overlay_firmware(cache)?;
        let symbols = [
            ("cores", overlay.cores),
            ("queue_start", overlay.queue_start()),
            ("stack_bytes", overlay.stack_bytes),
        ];
        let symbols = symbols.map(|(name, value)| format!("--defsym=clbake_{name}={value}"));
        let firmware =
            link(&built.object, &built.support, "clbake_start", overlay.buffer_bytes, &symbols)?.code;
        Ok(Self {
            code_room: overlay
                .code_bytes
                .saturating_sub((firmware.len() as u32).next_multiple_of(PAGE_BYTES)),
            stack_bytes: overlay.stack_bytes,
            support_routines: built.support_routines()?,
            support: built.support,
            firmware,
        })
    }

    /// Replaces an ELF object by one [`image`] for each of its kernels. The inner error concerns this program alone.
    pub fn link_kernels(&self, mut program: compile::Object) -> Result<Result<compile::Object, String>> {
        let mut bytes = Vec::new();
        for (kernel, footprint) in program.kernels.iter().zip(&mut program.footprints) {
            let Linked { code, entry, relocations } =
                link(&program.bytes, &self.support, &kernel.code.symbol, 0, &[])?;
            footprint.code_bytes = code.len() as u64;
            let needs = [
                (footprint.code_bytes, self.code_room, "code memory", "code-bytes"),
                (footprint.stack_bytes + SPARE_STACK_BYTES, self.stack_bytes, "stack", "stack-bytes"),
            ];
            if let Some((needed, room, what, key)) = needs.into_iter().find(|need| need.0 > need.1.into()) {
                return Ok(Err(format!(
                    "kernel `{}` needs {needed} bytes of {what}, and the overlay has {room} for it\n  \
                     help: make it smaller, or raise `{key}` in a device file's [overlay]",
                    kernel.signature.name
                )));
            }
            let mut header = [0; image::WORDS];
            header[image::CODE_BYTES] = code.len() as u32;
            header[image::RELOCATIONS] = relocations.len() as u32;
            header[image::ENTRY] = entry;
            program.entries.push(bytes.len() as u32);
            bytes.extend(header.into_iter().flat_map(u32::to_le_bytes).chain(code));
            bytes.extend(relocations.into_iter().flat_map(u32::to_le_bytes));
        }
        Ok(Ok(compile::Object { digest: Digest::of(&bytes).0, bytes, ..program }))
    }
}

struct Linked {
    /// In whole words.
    code: Vec<u8>,
    entry: u32,
    /// Offsets of the words that hold an address, or its upper 20 bits.
    relocations: Vec<u32>,
}

/// All that `entry` needs, as one block for `address`.
fn link(object: &[u8], support: &[u8], entry: &str, address: u32, options: &[String]) -> Result<Linked> {
    let scratch = files::scratch()?;
    let folder = scratch.path();
    let script = format!(
        "SECTIONS {{ .image {address} : {{ *(.text.start) *(.text*) *(.rodata* .srodata* .data* .sdata* .bss* .sbss*) \
         . = ALIGN(4); }} /DISCARD/ : {{ *(.eh_frame*) }} }}"
    );
    for (name, bytes) in [("code.o", object), ("support.o", support), ("image.ld", script.as_bytes())] {
        fs_err::write(folder.join(name), bytes)?;
    }
    let mut linker = Command::new(tools::llvm("ld.lld")?);
    linker.current_dir(folder).arg(format!("--entry={entry}")).args(options);
    let fixed = "--script=image.ld --gc-sections --no-relax --emit-relocs --threads=1 code.o --start-lib support.o --end-lib";
    tools::run(linker.args(fixed.split(' ')).args(["-o", "image"]))?;

    let bytes = fs_err::read(folder.join("image"))?;
    let file = object::File::parse(&*bytes)?;
    let section = file.section_by_name(".image").context("the linker made no code")?;
    let is_absolute = |flags| matches!(flags, RelocationFlags::Elf { r_type: R_RISCV_32 | R_RISCV_HI20 });
    let absolute = section.relocations().filter(|(_, relocation)| is_absolute(relocation.flags()));
    Ok(Linked {
        code: section.data()?.to_vec(),
        entry: file.entry() as u32,
        relocations: absolute.map(|(offset, _)| offset as u32).collect(),
    })
}
