//! The keys of a device file, and their checks.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clbake_compiler::{AddressSpaces, Isa, Target};
use clbake_format::processor;
use serde::{Deserialize, Serialize};

use super::Variant;
use super::files::{merge_with_bases, open};
use crate::driver::fixed::{self, Buffers, FixedKernel};
use crate::driver::{DriverKeys, OneOrMore};
use crate::features::Optional;
use crate::fpga::{Board, Overlay, Simulation};
use crate::input::{TomlFile, did_you_mean, with_place};
use crate::target::{Triple, arch_of};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceType {
    #[default]
    Cpu,
    Gpu,
    Accelerator,
    Custom,
}

impl DeviceType {
    pub const ALL: [(Self, &str, u64); 4] = [
        (Self::Cpu, "cpu", 2),
        (Self::Gpu, "gpu", 4),
        (Self::Accelerator, "accelerator", 8),
        (Self::Custom, "custom", 16),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    /// A `cl_device_type`.
    pub fn bit(self) -> u64 {
        Self::ALL[self as usize].2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WorkItems {
    Vector,
    Loop,
    Hardware,
}

/// A device file, or several merged along `base`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Description {
    #[serde(skip_serializing)]
    version: Option<u32>,
    #[serde(skip_serializing)]
    pub(super) base: Option<String>,
    pub name: String,
    #[serde(skip_serializing)]
    pub description: String,
    #[serde(rename = "type")]
    pub device_type: DeviceType,
    pub vendor: Option<String>,
    pub vendor_id: u32,
    pub triple: String,
    pub embedded_profile: bool,
    pub extensions: Vec<String>,
    pub optional: Vec<Optional>,
    pub limits: Limits,
    /// Devices whose instruction sets this one chooses among, best first.
    #[serde(skip_serializing)]
    pub(super) variants: Vec<String>,
    level: Option<String>,
    cpu: String,
    pub(super) features: Vec<String>,
    requires: Vec<String>,
    pub isa: Isa,
    /// With none, gangs where there are vectors.
    pub work_items: Option<WorkItems>,
    #[serde(skip_serializing)]
    pub(super) builtins: Option<OneOrMore<PathBuf>>,
    #[serde(skip_serializing)]
    pub(super) header: Option<PathBuf>,
    #[serde(skip_serializing)]
    pub(super) driver: Option<DriverKeys>,
    pub(super) data_layout: Option<String>,
    pub(super) address_spaces: Option<AddressSpaces>,
    pub(super) kernel_convention: Option<String>,
    pub backend: Option<OneOrMore<Vec<String>>>,
    #[serde(skip_serializing)]
    pub backend_folder: PathBuf,
    #[serde(skip_serializing)]
    pub backend_seconds: Option<u32>,
    #[serde(rename = "kernel")]
    pub kernels: Vec<FixedKernel>,
    pub(super) buffers: Option<Buffers>,
    // What these mean for a bundle is in its driver's settings and blobs.
    #[serde(skip_serializing)]
    pub overlay: Option<Overlay>,
    #[serde(skip_serializing)]
    pub board: Option<Board>,
    #[serde(skip_serializing)]
    pub simulation: Option<Simulation>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    pub address_bits: u32,
    pub compute_units: u32,
    pub clock_mhz: u32,
    pub global_memory_bytes: u64,
    pub local_memory_bytes: u64,
    pub private_memory_bytes: u64,
    pub constant_buffer_bytes: u64,
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
    pub max_work_group_size: u32,
    pub max_constant_args: u32,
    pub max_parameter_bytes: u32,
    pub printf_buffer_bytes: u32,
    pub images: bool,
    pub max_image_2d: u32,
    pub max_image_3d: u32,
    pub max_image_array: u32,
    pub max_image_buffer: u32,
    pub max_read_images: u32,
    pub max_write_images: u32,
    pub max_samplers: u32,
    pub lockstep: u32,
    pub time_limit_ms: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            address_bits: 64,
            compute_units: 0,
            clock_mhz: 1000,
            global_memory_bytes: 0,
            local_memory_bytes: 512 << 10,
            private_memory_bytes: 1 << 20,
            constant_buffer_bytes: 1 << 20,
            cache_bytes: 1 << 20,
            cache_line_bytes: 64,
            max_work_group_size: 4096,
            max_constant_args: 16,
            max_parameter_bytes: 4096,
            printf_buffer_bytes: 1 << 20,
            images: true,
            max_image_2d: 16384,
            max_image_3d: 2048,
            max_image_array: 2048,
            max_image_buffer: 1 << 26,
            max_read_images: 128,
            max_write_images: 64,
            max_samplers: 16,
            lockstep: 1,
            time_limit_ms: 0,
        }
    }
}

impl Description {
    pub(super) fn load(file: &TomlFile, read: &mut Vec<PathBuf>) -> Result<Self> {
        let mut keys = merge_with_bases(file, read, 0)?;
        if keys.contains_key("kernel") {
            let driver = toml::Table::from_iter([("name".to_owned(), fixed::DRIVER.into())]);
            keys.entry("driver").or_insert(driver.into());
            if !keys.contains_key("triple") {
                keys.entry("type").or_insert("custom".into());
            }
        }
        let states_images = keys.get("limits").is_some_and(|limits| limits.get("images").is_some());
        let states_type = keys.contains_key("type");
        let mut merged: Self = keys.try_into()?;
        if merged.driver.is_some() {
            merged.limits.images &= states_images;
            merged.device_type = if states_type { merged.device_type } else { DeviceType::Accelerator };
        }
        merged.check().map_err(|error| with_place(&file.path.display().to_string(), error))?;
        merged.overlay.iter().for_each(|overlay| overlay.settle(&mut merged.limits));
        Ok(merged)
    }

    /// False for a device that has only the kernels that its file declares.
    pub fn has_compiler(&self) -> bool {
        self.kernels.is_empty() || !self.triple.is_empty()
    }

    fn check(&self) -> Result<()> {
        for (key, value) in [("name", &self.name), ("triple", &self.triple), ("cpu", &self.cpu)] {
            ensure!(
                !value.is_empty()
                    || (key == "cpu" && self.backend.is_some())
                    || (key != "name" && !self.has_compiler()),
                "the device has no `{key}`\n  help: give one, or a `base` that has one"
            );
        }
        let words = [&self.name, &self.triple, &self.cpu].into_iter().chain(&self.vendor).chain(&self.level);
        for text in words.chain(&self.features) {
            ensure!(!text.contains(char::is_control), "{text:?} holds a control character");
        }
        if let Some(name) = self.features.iter().find(|name| !name.starts_with(['+', '-'])) {
            bail!(
                "the feature `{name}` has no sign\n  help: write `+{name}` to add it, or `-{name}` to take it away"
            );
        }
        for name in self.extensions.iter().chain(&self.requires) {
            let is_word = |next: char| next.is_ascii_alphanumeric() || matches!(next, '_' | '.' | '-');
            ensure!(!name.is_empty() && name.chars().all(is_word), "{name:?} is not a single name");
        }
        let Limits { address_bits, max_work_group_size, .. } = self.limits;
        ensure!(matches!(address_bits, 32 | 64), "`address-bits` must be 32 or 64");
        ensure!((1..=1 << 16).contains(&max_work_group_size), "`max-work-group-size` must be 1 to 65536");
        let bits = self.isa.vector_bits;
        ensure!(
            bits == 0 || (bits.is_power_of_two() && (32..=2048).contains(&bits)),
            "`vector-bits` must be 0, or a power of two from 32 to 2048"
        );
        ensure!(
            self.work_items != Some(WorkItems::Vector) || bits > 0,
            "`work-items = \"vector\"` needs a vector unit\n  help: set `vector-bits` in `[isa]`, or choose \"loop\""
        );
        self.check_extensions()?;
        self.check_kernels()?;
        self.check_requires()?;
        self.check_remote()?;
        crate::fpga::check(self)
    }

    /// Programs choose their kernels by Khronos's names, so a device has only those that something defines.
    fn check_extensions(&self) -> Result<()> {
        let fullest: Self = open("linux-cpu", Path::new(""), &mut Vec::new())?.parse(1)?;
        let known = || fullest.extensions.iter().map(String::as_str).chain(["cles_khr_int64"]);
        let is_close = |name: &str| known().any(|known| strsim::damerau_levenshtein(name, known) <= 2);
        let may_define = self.builtins.is_some() || self.header.is_some();
        let is_wrong = |name: &&String| {
            known().all(|known| known != *name) && (is_close(name) || name.contains("_khr_") && !may_define)
        };
        let Some(name) = self.extensions.iter().find(is_wrong) else { return Ok(()) };
        bail!(
            "clbake does not have the extension `{name}`\n  \
             help: {}a device's own `builtins` or `header` can add one",
            did_you_mean(name, known())
        )
    }

    /// The runtime would take a name that it does not know for a feature that is missing.
    fn check_requires(&self) -> Result<()> {
        let names = |table: &[(&'static str, u8)]| table.iter().map(|feature| feature.0).collect();
        let known: Vec<&str> = match arch_of(&self.triple) {
            _ if self.driver.is_some() || !self.triple.contains("-linux") => return Ok(()),
            "x86_64" => processor::X86_64.iter().map(|feature| feature.0).collect(),
            "aarch64" => names(processor::AARCH64),
            "armv7" => names(processor::ARMV7),
            "riscv64" => names(processor::RISCV64),
            _ => return Ok(()),
        };
        let Some(name) = self.requires.iter().find(|name| !known.contains(&name.as_str())) else {
            return Ok(());
        };
        let guess = did_you_mean(name, known.iter().copied());
        bail!("the runtime cannot check for `{name}`\n  help: {guess}`requires` takes: {}", known.join(", "))
    }

    /// This instruction set, under the limits of `device`.
    pub(super) fn variant_of(&self, device: &Self) -> Variant {
        let target = Target {
            triple: Triple::parse(&device.triple).map_or(device.triple.clone(), |known| known.for_llvm()),
            cpu: self.cpu.clone(),
            features: self.features.clone(),
            isa: self.isa,
            max_work_group_size: device.limits.max_work_group_size,
            local_memory_bytes: device.limits.local_memory_bytes,
            private_memory_bytes: device.limits.private_memory_bytes,
            remote: device.remote(),
        };
        Variant {
            name: self.level.clone().unwrap_or_else(|| {
                if self.cpu.is_empty() { arch_of(&self.triple) } else { &self.cpu }.to_owned()
            }),
            requires: self.requires.clone(),
            target,
        }
    }
}
