//! A device, with all that its file names. The built-in devices are such files too.

mod description;
mod files;
mod remote;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clbake_compiler::Target;
use clbake_format::source;
use serde::Serialize;

pub use self::description::{Description, DeviceType, Limits, WorkItems};
pub use self::files::is_file_name;
use self::files::{BUILT_IN, open};
use crate::cache::Cache;
use crate::driver::{DriverParts, OneOrMore, fixed};
use crate::fpga::Toolkit;
use crate::input::{self, with_place};
use crate::target::{Triple, arch_of};

/// The device that each architecture gets where none is named.
const GENERIC: &[(&str, &str)] = &[
    ("x86_64", "x86-64"),
    ("aarch64", "aarch64"),
    ("armv7", "armv7"),
    ("riscv64", "riscv64"),
    ("thumbv7em", "cortex-m4f"),
    ("riscv32", "rv32imac"),
];

#[derive(Clone, Debug, Serialize)]
pub struct Device {
    pub description: Description,
    /// Best first.
    pub variants: Vec<Variant>,
    pub builtins: Vec<Builtins>,
    /// What every program starts with.
    pub header: Option<Vec<u8>>,
    /// None for the application's own processor.
    pub driver: Option<DriverParts>,
    /// For an FPGA overlay, after [`Self::equip`].
    pub toolkit: Option<Toolkit>,
    /// None for a built-in device.
    #[serde(skip)]
    pub file: Option<PathBuf>,
}

/// A file of definitions that stand before kernel-lib's.
#[derive(Clone, Debug, Serialize)]
pub struct Builtins {
    /// Without its folder. The ending says whether it is OpenCL C or LLVM IR.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// One instruction set of a device.
#[derive(Clone, Debug, Serialize)]
pub struct Variant {
    pub name: String,
    pub requires: Vec<String>,
    pub target: Target,
}

impl Device {
    /// Loads a built-in device, or a file relative to `folder`. Each file that is read is added to `read`.
    pub fn load(name: &str, folder: &Path, read: &mut Vec<PathBuf>) -> Result<Self> {
        let file = open(name, folder, read)?;
        let description = Description::load(&file, read)?;
        let mut variants = Vec::new();
        for name in &description.variants {
            let other = Description::load(&open(name, Path::new(""), read)?, read)?;
            let is_single =
                other.variants.is_empty() && arch_of(&other.triple) == arch_of(&description.triple);
            ensure!(
                is_single,
                "the variant `{name}` must be one instruction set of the same architecture ({})",
                file.path.display()
            );
            variants.push(other.variant_of(&description));
        }
        if variants.is_empty() {
            variants.push(description.variant_of(&description));
        }
        let (builtins, header, driver) = Default::default();
        let mut device = Self { description, variants, builtins, header, driver, toolkit: None, file: None };
        device.read_parts(read).map_err(|error| with_place(&file.path.display().to_string(), error))?;
        device.file = is_file_name(name).then_some(file.path);
        Ok(device)
    }

    fn read_parts(&mut self, read: &mut Vec<PathBuf>) -> Result<()> {
        let Description { builtins, header, driver, .. } = &self.description;
        self.driver = driver.as_ref().map(|keys| keys.load(read)).transpose()?;
        if let Some(driver) = self.driver.as_mut().filter(|_| !self.description.kernels.is_empty()) {
            fixed::add_to(driver, &self.description.kernels, self.description.buffers);
        }
        self.header = header.as_deref().map(input::read).transpose()?.as_deref().map(source::normalise);
        read.extend(header.clone());
        for path in builtins.iter().flat_map(OneOrMore::as_slice) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let bytes = input::read(path)?;
            let bytes = if name.ends_with(".bc") { bytes } else { source::normalise(&bytes) };
            self.builtins.push(Builtins { name, bytes });
            read.push(path.clone());
        }
        read.extend(self.description.overlay.iter().flat_map(|overlay| overlay.instructions_rtl.clone()));
        match (&self.description.board, &mut self.driver) {
            (Some(board), Some(driver)) => board.add_to(driver, read),
            _ => Ok(()),
        }
    }

    /// Adds what must be built for the device before its programs can be: an FPGA overlay's firmware.
    pub fn equip(&mut self, cache: &Cache) -> Result<()> {
        if let (Some(overlay), Some(driver)) = (&self.description.overlay, &mut self.driver) {
            let toolkit = Toolkit::new(overlay, cache)?;
            overlay.add_to(driver, &toolkit, &self.description.limits)?;
            self.header.get_or_insert_default().extend(format!("\n{}", overlay.declarations()).into_bytes());
            self.toolkit = Some(toolkit);
        }
        Ok(())
    }

    /// Only a device's keys, with none of the files that they name.
    pub fn describe(name: &str) -> Result<Description> {
        Description::load(&open(name, Path::new(""), &mut Vec::new())?, &mut Vec::new())
    }

    /// The device that runs on every processor of the target's architecture.
    pub fn generic(target: &Triple) -> Result<Self> {
        let (_, name) = GENERIC.iter().find(|(arch, _)| *arch == target.arch()).with_context(|| {
            format!(
                "there is no built-in device for the target {}\n  \
                 help: `clbake devices` lists them, and --device takes a device file",
                target.as_str()
            )
        })?;
        Self::load(name, Path::new(""), &mut Vec::new())
    }

    pub fn built_in() -> Result<Vec<Self>> {
        BUILT_IN.iter().map(|(name, _)| Self::load(name, Path::new(""), &mut Vec::new())).collect()
    }

    /// Keeps this device's answers and limits, but takes the instruction sets of `other`.
    pub fn take_code_from(&mut self, other: &Self) {
        let Target { max_work_group_size, local_memory_bytes, private_memory_bytes, .. } =
            self.variants[0].target;
        self.variants = other.variants.clone();
        if self.driver.take().is_some() {
            // They are written for the device's own instructions.
            (self.builtins, self.description.backend) = Default::default();
        }
        for Variant { target, .. } in &mut self.variants {
            *target =
                Target { max_work_group_size, local_memory_bytes, private_memory_bytes, ..target.clone() };
        }
    }

    /// Those of its code, which under the recorder is this machine's, whatever the device reports.
    pub fn pointer_bits(&self) -> u32 {
        let own = self.description.limits.address_bits;
        match self.driver {
            Some(_) => own,
            None => {
                Triple::parse(&self.variants[0].target.triple).map_or(own, |triple| triple.pointer_bits())
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.description.name
    }
}
