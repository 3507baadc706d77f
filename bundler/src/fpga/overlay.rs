//! `[overlay]`: the many-core's shape, from which its RTL, its firmware and its limits all follow.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clbake_format::digest::Hasher;
use clbake_format::overlay::{CACHE_BYTES, GUARD_BYTES, HEAP_START, MEMORY_START, PAGE_BYTES};
use clbake_format::overlay::{QUEUE_BYTES, RTL_MACROS};
use clbake_fpga_firmware::sources::{CORE_SHA256, NO_INSTRUCTIONS, RTL};
use serde::Deserialize;

use super::{Toolkit, check_identifier, check_range};
use crate::device::Limits;
use crate::driver::{Blob, DriverParts};
use crate::input;

/// The types that fill one register.
const WORD_TYPES: [&str; 7] = ["int", "uint", "float", "char4", "uchar4", "short2", "ushort2"];

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Overlay {
    pub cores: u32,
    pub buffer_bytes: u32,
    pub code_bytes: u32,
    pub core_memory_bytes: u32,
    /// Part of `core_memory_bytes`.
    pub stack_bytes: u32,
    pub instructions_rtl: Option<PathBuf>,
    instructions: Vec<Instruction>,
}

/// The least that works. The built-in `overlay` has sizes of its own.
impl Default for Overlay {
    fn default() -> Self {
        Self {
            cores: 1,
            buffer_bytes: 2 * PAGE_BYTES,
            code_bytes: 2 * PAGE_BYTES,
            core_memory_bytes: CACHE_BYTES,
            stack_bytes: 1024,
            instructions_rtl: None,
            instructions: Vec::new(),
        }
    }
}

/// One of the user's instructions, as an OpenCL C function.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Instruction {
    name: String,
    number: u32,
    result: String,
    arguments: Vec<String>,
}

impl Overlay {
    pub fn check(&self, limits: &Limits) -> Result<()> {
        let least = Self::default();
        check_range("cores", self.cores, 1..=64, 1)?;
        check_range("buffer-bytes", self.buffer_bytes, least.buffer_bytes..=64 << 20, PAGE_BYTES)?;
        check_range("code-bytes", self.code_bytes, least.code_bytes..=16 << 20, PAGE_BYTES)?;
        check_range("core-memory-bytes", self.core_memory_bytes, least.core_memory_bytes..=1 << 20, 1024)?;
        check_range("stack-bytes", self.stack_bytes, least.stack_bytes..=self.core_memory_bytes, 128)?;
        check_range(
            "max-parameter-bytes",
            limits.max_parameter_bytes,
            0..=(HEAP_START - GUARD_BYTES) / 2,
            1,
        )?;
        check_range("max-work-group-size", limits.max_work_group_size, 1..=u16::MAX.into(), 1)?;
        ensure!(
            self.instructions.is_empty() || self.instructions_rtl.is_some(),
            "there are `instructions`, but no `instructions-rtl`\n  \
             help: name the file that has the module `custom_instructions`"
        );
        let mut names = BTreeSet::new();
        for Instruction { name, number, result, arguments } in &self.instructions {
            check_identifier("the instruction", name)?;
            ensure!(names.insert(name), "two instructions are named `{name}`");
            check_range("number", *number, 0..=127, 1)?;
            ensure!(
                matches!(arguments.len(), 1 | 2),
                "the instruction `{name}` must have one or two arguments"
            );
            if let Some(other) =
                arguments.iter().chain([result]).find(|ty| !WORD_TYPES.contains(&ty.as_str()))
            {
                bail!(
                    "the instruction `{name}` cannot use the type {other:?}\n  help: it must be one of {WORD_TYPES:?}"
                );
            }
        }
        Ok(())
    }

    /// Fills in the limits that follow from the shape.
    pub fn settle(&self, limits: &mut Limits) {
        limits.compute_units = self.cores;
        limits.global_memory_bytes = (self.buffer_bytes - HEAP_START).into();
    }

    /// Adds the settings and the blob that the runtime's `drivers/almaif` reads.
    pub fn add_to(&self, driver: &mut DriverParts, toolkit: &Toolkit, limits: &Limits) -> Result<()> {
        let settings = [
            ("design-id", self.design_id()?),
            ("stack-bytes", self.stack_bytes.into()),
            ("clock-mhz", limits.clock_mhz.into()),
        ];
        driver.settings.extend(settings.map(|(key, value)| (key.to_owned(), value.to_string())));
        driver.blobs.push(Blob { name: "firmware".to_owned(), bytes: toolkit.firmware.clone(), embed: true });
        Ok(())
    }

    pub fn queue_start(&self) -> u32 {
        self.buffer_bytes + self.code_bytes
    }

    /// What a host must map.
    pub fn window_bytes(&self) -> u32 {
        (MEMORY_START + self.queue_start() + QUEUE_BYTES).next_power_of_two()
    }

    /// The user's instructions, in OpenCL C. Each name is also a macro, for `#ifdef`.
    pub fn declarations(&self) -> String {
        let mut text = String::new();
        for Instruction { name, number, result, arguments } in &self.instructions {
            let (parameters, second) = match &arguments[..] {
                [a, b] => (format!("{a} a, {b} b"), "as_uint(b)"),
                _ => (format!("{} a", arguments.join("")), "0"),
            };
            _ = writeln!(
                text,
                "__attribute__((const)) uint __clbake_custom(uint, uint, uint);\n\
                 static inline {result} __clbake_{number}_{name}({parameters}) {{\n    \
                     return as_{result}(__clbake_custom({number}, as_uint(a), {second}));\n\
                 }}\n\
                 #define {name} __clbake_{number}_{name}"
            );
        }
        text
    }

    /// All of the design but its core and its identity, as names and text.
    fn parts(&self) -> Result<(String, Vec<(&'static str, String)>)> {
        let shape = [
            ("CORES", self.cores),
            ("CODE_START", self.buffer_bytes),
            ("CODE_BYTES", self.code_bytes),
            ("QUEUE_START", self.queue_start()),
            ("MEMORY_BYTES", self.queue_start() + QUEUE_BYTES),
            ("CORE_MEMORY_BYTES", self.core_memory_bytes),
        ];
        let macros = shape.iter().chain(RTL_MACROS).map(|(name, value)| format!("`define {name} {value}\n"));
        let instructions = match &self.instructions_rtl {
            Some(path) => input::read_text(path)?,
            None => NO_INSTRUCTIONS.to_owned(),
        };
        let own = RTL.iter().map(|&(name, text)| (name, text.to_owned()));
        Ok((macros.collect(), own.chain([("custom_instructions.sv", instructions)]).collect()))
    }

    /// Tells apart any two designs on which a kernel could behave differently.
    pub fn design_id(&self) -> Result<u64> {
        let (macros, files) = self.parts()?;
        let mut hasher = Hasher::new("overlay");
        hasher.field(CORE_SHA256).field(macros);
        files.iter().for_each(|(_, text)| _ = hasher.field(text));
        Ok(u64::from_be_bytes(hasher.finish().0.as_chunks().0[0]))
    }

    /// The RTL but for the core, as names and text. The UART's speed is no part of the design's identity.
    pub fn rtl(&self, cycles_per_bit: u32) -> Result<Vec<(&'static str, String)>> {
        let (macros, mut files) = self.parts()?;
        let parameters = format!(
            "// Written by clbake from the device file.\n`ifndef DESIGN_ID\n`define DESIGN_ID 64'h{:016x}\n\
             `define CYCLES_PER_BIT {cycles_per_bit}\n{macros}`endif\n",
            self.design_id()?
        );
        files.push(("parameters.svh", parameters));
        Ok(files)
    }
}
