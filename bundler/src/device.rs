//! Device files. The built-in devices are such files too.

mod remote;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clbake_compiler::{AddressSpaces, Isa, Target};
use clbake_format::processor;
use serde::{Deserialize, Serialize};

use crate::cache::Cache;
use crate::driver::fixed::{self, Buffers, FixedKernel};
use crate::driver::{self, DriverKeys, DriverParts, OneOrMore};
use crate::features::Optional;
use crate::fpga::{Board, Overlay, Simulation, Toolkit};
use crate::input::{self, TomlFile, did_you_mean, with_place};
use crate::target::{Triple, arch_of};

const VERSION: u32 = 1;
const MOST_NESTING: usize = 16;

macro_rules! built_in {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../devices/", $name, ".toml")))),*] };
}
const BUILT_IN: &[(&str, &str)] = built_in!(
    "x86-64" "x86-64-v1" "x86-64-v3" "x86-64-v4"
    "aarch64" "cortex-a53" "cortex-a72" "cortex-a76"
    "armv7" "cortex-a9"
    "riscv64" "riscv64-v"
    "cortex-m4f" "cortex-m7" "rv32imac"
    "overlay"
);

const BASES: &[(&str, &str)] = built_in!("linux-cpu");

/// The device that each architecture gets where none is named.
const GENERIC: &[(&str, &str)] = &[
    ("x86_64", "x86-64"),
    ("aarch64", "aarch64"),
    ("armv7", "armv7"),
    ("riscv64", "riscv64"),
    ("thumbv7em", "cortex-m4f"),
    ("riscv32", "rv32imac"),
];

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
    base: Option<String>,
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
    variants: Vec<String>,
    level: Option<String>,
    cpu: String,
    features: Vec<String>,
    requires: Vec<String>,
    pub isa: Isa,
    /// With none, gangs where there are vectors.
    pub work_items: Option<WorkItems>,
    #[serde(skip_serializing)]
    builtins: Option<OneOrMore<PathBuf>>,
    #[serde(skip_serializing)]
    header: Option<PathBuf>,
    #[serde(skip_serializing)]
    driver: Option<DriverKeys>,
    data_layout: Option<String>,
    address_spaces: Option<AddressSpaces>,
    kernel_convention: Option<String>,
    pub backend: Option<OneOrMore<Vec<String>>>,
    #[serde(skip_serializing)]
    pub backend_folder: PathBuf,
    #[serde(skip_serializing)]
    pub backend_seconds: Option<u32>,
    #[serde(rename = "kernel")]
    pub kernels: Vec<FixedKernel>,
    buffers: Option<Buffers>,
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
        self.header = header.as_deref().map(input::read).transpose()?;
        read.extend(header.clone());
        for path in builtins.iter().flat_map(OneOrMore::as_slice) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            self.builtins.push(Builtins { name, bytes: input::read(path)? });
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
            self.header.get_or_insert_default().extend(overlay.declarations().into_bytes());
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

    pub fn name(&self) -> &str {
        &self.description.name
    }
}

impl Description {
    fn load(file: &TomlFile, read: &mut Vec<PathBuf>) -> Result<Self> {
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
        self.check_kernels()?;
        self.check_requires()?;
        self.check_remote()?;
        crate::fpga::check(self)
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
    fn variant_of(&self, device: &Self) -> Variant {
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

pub fn is_file_name(name: &str) -> bool {
    name.ends_with(".toml") || name.contains('/')
}

fn open(name: &str, folder: &Path, read: &mut Vec<PathBuf>) -> Result<TomlFile> {
    if is_file_name(name) {
        read.push(folder.join(name));
        return TomlFile::read(&folder.join(name));
    }
    match BUILT_IN.iter().chain(BASES).find(|(known, _)| *known == name) {
        Some((name, text)) => Ok(TomlFile { path: name.into(), text: (*text).to_owned() }),
        None => bail!(
            "unknown device `{name}`\n  help: {}`clbake devices` lists them all, and a device file ends in .toml",
            did_you_mean(name, BUILT_IN.iter().map(|(name, _)| *name))
        ),
    }
}

fn merge_with_bases(file: &TomlFile, read: &mut Vec<PathBuf>, depth: usize) -> Result<toml::Table> {
    let place = file.path.display().to_string();
    ensure!(depth < MOST_NESTING, "`base` leads in a circle, or over {MOST_NESTING} deep ({place})");
    // Alone first, while an error still has a line to point at.
    let alone: Description = file.parse(VERSION)?;
    let mut own: toml::Table = file.parse(VERSION)?;
    driver::rebase_paths(&mut own, file.folder());
    if !alone.variants.is_empty() {
        // They are opened after merging, when it is no longer known which file named them.
        let rebase = |name: &String| match is_file_name(name) {
            true => file.folder().join(name).to_string_lossy().into_owned(),
            false => name.clone(),
        };
        own.insert("variants".into(), alone.variants.iter().map(rebase).collect::<Vec<_>>().into());
    }
    let Some(base) = alone.base else { return Ok(own) };
    let base_file = open(&base, file.folder(), read).map_err(|error| with_place(&place, error))?;
    let mut merged = merge_with_bases(&base_file, read, depth + 1)?;
    let adds_instructions =
        own.contains_key("cpu") || alone.features.iter().any(|feature| feature.starts_with('+'));
    ensure!(
        !adds_instructions
            || own.contains_key("requires")
            || !is_file_name(&place)
            || merged.contains_key("driver")
            || own.contains_key("driver"),
        "this `cpu` or `features` may use instructions that the `requires` of `{base}` leaves out ({place})\n  \
         help: list in `requires` what the runtime must check for, or give `requires = []` if the code will \
         only ever meet that processor"
    );
    if ["cpu", "features", "isa"].iter().any(|key| own.contains_key(*key)) {
        merged.remove("variants");
        merged.remove("level");
    }
    for (key, value) in own {
        match (merged.get_mut(&key), value) {
            (Some(toml::Value::Table(inherited)), toml::Value::Table(table)) => inherited.extend(table),
            (_, value) => drop(merged.insert(key, value)),
        }
    }
    Ok(merged)
}
