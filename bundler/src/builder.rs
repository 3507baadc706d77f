//! What to bake, as the command line or a build script says it.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, ensure};
use clbake_compiler::{OPTIMISATIONS, Settings};
use clbake_format::linked;

use crate::bake::{Job, Report};
use crate::cache::Cache;
use crate::device::{Device, DeviceType};
use crate::input::did_you_mean;
use crate::jobs::Jobs;
use crate::limits::check_program_count;
use crate::manifest::Manifest;
use crate::program::{Program, Source};
use crate::recording::Recording;
use crate::runtime::Flavour;
use crate::target::{HOST, Triple};

const DEFAULT_MANIFEST: &str = "clbake.toml";
const MOST_GANG_WIDTH: u32 = 1024;

/// Bakes kernels from a build script.
///
/// ```no_run
/// clbake::Build::new().file("kernels/blur.cl").compile("kernels");
/// ```
#[derive(Clone, Debug, Default, clap::Args)]
#[group(skip)]
pub struct Build {
    /// Source files, each one program. With no input named, ./clbake.toml is read
    #[arg(value_name = "FILE.cl")]
    files: Vec<PathBuf>,
    /// Build options for those files, as the application passes them
    #[arg(long, allow_hyphen_values = true, requires = "files")]
    options: Option<String>,
    /// Where their headers are at build time; not part of the key
    #[arg(long = "include-dir", value_name = "DIR", requires = "files")]
    include_dirs: Vec<String>,
    /// A manifest of programs
    #[arg(long, value_name = "clbake.toml")]
    manifest: Option<PathBuf>,
    /// A folder from `clbake record` or CLBAKE_MISSES
    #[arg(long = "recording", value_name = "DIR")]
    recordings: Vec<PathBuf>,
    /// The triple that the application runs on [default: clbake's own]
    #[arg(long, value_name = "TRIPLE")]
    pub(crate) target: Option<String>,
    #[command(flatten)]
    pub(crate) platform: Platform,
    /// Also make a shared library: an installable driver and a stand-in for the loader
    #[arg(long)]
    pub(crate) icd: bool,
    /// Put all kernel code in this section, for a linker script to place
    #[arg(long, value_name = "NAME")]
    pub(crate) code_section: Option<String>,
    /// Say what width each kernel got, and on which lines something slow remains
    #[arg(long)]
    remarks: bool,
    /// Add line tables, for gdb and perf; not part of the key
    #[arg(short = 'g')]
    debug_info: bool,
    /// Fail a launch that goes out of bounds or has a divergent barrier, and say where; slow
    #[arg(long)]
    checked: bool,
    /// Run this many work-items at once, whatever the cost model says; 1 does not vectorise
    #[arg(long, value_name = "N")]
    gang_width: Option<u32>,
    /// Switch an optimisation off
    #[arg(long = "disable", value_name = "NAME", value_delimiter = ',')]
    disabled: Vec<String>,
    /// Compile at most this many programs at once [default: the number of cores]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Give up on a program that takes longer than this to compile [default: 60 in clang, 600 in LLVM]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    compile_seconds: Option<u32>,
}

/// What `build` and `record` have in common.
#[derive(Clone, Debug, Default, clap::Args, serde::Serialize, serde::Deserialize)]
pub struct Platform {
    /// A device of the platform [default: the target's generic CPU]
    #[arg(long = "device", value_name = "NAME|FILE.toml")]
    pub devices: Vec<String>,
    /// Make the first device answer as this type
    #[arg(long, value_name = "TYPE")]
    pub report_as: Option<DeviceType>,
    /// Where compiled programs are kept [default: $XDG_CACHE_HOME/clbake]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
}

impl Platform {
    /// The devices that are named here, or else by the manifest, or else the generic one.
    pub fn load(&self, manifest: &Manifest, target: &Triple, read: &mut Vec<PathBuf>) -> Result<Vec<Device>> {
        let mut devices = match (&self.devices[..], &manifest.devices[..]) {
            ([], []) => vec![Device::generic(target)?],
            ([], devices) => devices.to_vec(),
            (names, _) => {
                names.iter().map(|name| Device::load(name, Path::new(""), read)).collect::<Result<_>>()?
            }
        };
        for (index, device) in devices.iter().enumerate() {
            ensure!(
                devices[..index].iter().all(|earlier| earlier.name() != device.name()),
                "two devices are named `{}`\n  help: name each device once, and give each file a `name`",
                device.name()
            );
        }
        if let Some(device_type) = self.report_as.or(manifest.report_as) {
            devices[0].description.device_type = device_type;
        }
        Ok(devices)
    }
}

impl Build {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source file as one program.
    pub fn file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.files.push(path.as_ref().to_owned());
        self
    }

    pub fn files(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> &mut Self {
        paths.into_iter().fold(self, Self::file)
    }

    /// Sets the build options of every [`Self::file`], as the application passes them.
    pub fn options(&mut self, options: &str) -> &mut Self {
        self.options = Some(options.to_owned());
        self
    }

    /// Adds a folder in which the files' headers are at build time.
    pub fn include_dir(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.include_dirs.push(folder.as_ref().to_string_lossy().into_owned());
        self
    }

    pub fn manifest(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.manifest = Some(path.as_ref().to_owned());
        self
    }

    pub fn recording(&mut self, folder: impl AsRef<Path>) -> &mut Self {
        self.recordings.push(folder.as_ref().to_owned());
        self
    }

    /// Adds a built-in device or a device file.
    pub fn device(&mut self, name: &str) -> &mut Self {
        self.platform.devices.push(name.to_owned());
        self
    }

    /// Makes the first device answer as this type.
    pub fn report_as(&mut self, device_type: DeviceType) -> &mut Self {
        self.platform.report_as = Some(device_type);
        self
    }

    /// Puts all kernel code in this section, for a linker script to place.
    pub fn code_section(&mut self, name: &str) -> &mut Self {
        self.code_section = Some(name.to_owned());
        self
    }

    /// Adds line tables, for `gdb` and `perf`.
    pub fn debug(&mut self, debug: bool) -> &mut Self {
        self.debug_info = debug;
        self
    }

    /// Makes a launch fail that goes out of bounds or has a divergent barrier.
    pub fn checked(&mut self, checked: bool) -> &mut Self {
        self.checked = checked;
        self
    }

    /// Makes a `libOpenCL.so.1` for bindings that load one, instead of linking the archive.
    pub fn icd(&mut self, icd: bool) -> &mut Self {
        self.icd = icd;
        self
    }

    /// Sets how long one program may take to compile. Past that, the build script ends with an error.
    pub fn compile_seconds(&mut self, seconds: u32) -> &mut Self {
        self.compile_seconds = Some(seconds);
        self
    }

    pub(crate) fn names_inputs(&self) -> bool {
        self.manifest.is_some() || !self.files.is_empty() || !self.recordings.is_empty()
    }

    pub(crate) fn bake(&self, name: Option<&str>, out: &Path) -> Result<Report> {
        let mut jobs = Jobs::new(self.jobs, true);
        jobs.compile_seconds = self.compile_seconds;
        let settings = self.settings()?;
        let mut read = Vec::new();
        let manifest = self.load_manifest(&mut read)?;
        let name = name.or(manifest.name.as_deref()).unwrap_or("kernels");
        let is_word = |next: char| next.is_ascii_alphanumeric() || next == '_' || next == '-';
        ensure!(
            (1..=100).contains(&name.len()) && name.chars().all(is_word),
            "`{name}` cannot name a bundle\n  help: use letters, digits, `_` and `-`"
        );
        let target = match (&self.target, &manifest.target) {
            (None, Some(target)) => target.clone(),
            (target, _) => Triple::parse(target.as_deref().unwrap_or(HOST))?,
        };
        ensure!(
            !(self.icd && target.is_bare_metal()),
            "{} has no shared libraries\n  help: leave out --icd, and link the archive",
            target.as_str()
        );
        let code_section = self.code_section.as_deref().or(manifest.code_section.as_deref());
        code_section.map(check_section_name).transpose()?;
        let mut devices = self.platform.load(&manifest, &target, &mut read)?;
        for device in &devices {
            check_fit(device, &target)?;
        }
        let programs = self.load_programs(&manifest, &mut read)?;
        let cache = Cache::open(self.platform.cache_dir.as_deref())?;
        devices.iter_mut().try_for_each(|device| device.equip(&cache))?;
        let job =
            Job { name, target: &target, devices: &devices, code_section, settings, cache: &cache, jobs };
        job.bake(&programs, read, self.icd.then_some(Flavour::Icd), self.remarks, out)
    }

    pub(crate) fn load_manifest(&self, read: &mut Vec<PathBuf>) -> Result<Manifest> {
        match &self.manifest {
            Some(path) => Manifest::load(path, read),
            None if !self.names_inputs()
                && (Path::new(DEFAULT_MANIFEST).exists() || !self.has_built_in_kernels()?) =>
            {
                ensure!(
                    Path::new(DEFAULT_MANIFEST).exists(),
                    "there is no {DEFAULT_MANIFEST} here\n  help: name .cl files, a --manifest or a --recording"
                );
                Manifest::load(Path::new(DEFAULT_MANIFEST), read)
            }
            None => Ok(Manifest::default()),
        }
    }

    /// Whether a bundle for the named devices is of use with no program.
    fn has_built_in_kernels(&self) -> Result<bool> {
        let described = self.platform.devices.iter().map(|name| Device::describe(name));
        Ok(described.collect::<Result<Vec<_>>>()?.iter().any(|device| !device.kernels.is_empty()))
    }

    pub(crate) fn load_programs(&self, manifest: &Manifest, read: &mut Vec<PathBuf>) -> Result<Vec<Program>> {
        let mut programs = Vec::new();
        for path in &self.files {
            let shown = path.display();
            ensure!(
                !path.is_dir(),
                "{shown} is a folder\n  help: name its files, or give a recording with --recording"
            );
            ensure!(
                path.extension().is_none_or(|ending| ending != "toml"),
                "{shown} is no kernel source\n  help: give it with --manifest or --device"
            );
            let source = Source::read(Path::new(""), &[path], &self.include_dirs)?;
            programs.push(Program::listed(Arc::new(source), self.options.clone().unwrap_or_default())?);
        }
        for folder in self.recordings.iter().chain(&manifest.recordings) {
            programs.extend(Recording { folder }.load(read)?);
        }
        programs
            .iter_mut()
            .for_each(|program| (program.contract, program.budget) = (manifest.contract, manifest.budget));
        programs.extend(manifest.programs.iter().cloned());
        check_program_count(programs.len())?;
        if let Some(folder) = self.recordings.iter().chain(&manifest.recordings).next() {
            ensure!(
                !programs.is_empty(),
                "{} holds no recorded program\n  help: `clbake record -o {0} -- COMMAND` says why",
                folder.display()
            );
        }
        Ok(programs)
    }

    pub(crate) fn settings(&self) -> Result<Settings> {
        for name in &self.disabled {
            ensure!(
                OPTIMISATIONS.contains(&name.as_str()),
                "unknown optimisation `{name}`\n  help: {}there are: {}",
                did_you_mean(name, OPTIMISATIONS.iter().copied()),
                OPTIMISATIONS.join(", ")
            );
        }
        let is_valid = |width: u32| width.is_power_of_two() && width <= MOST_GANG_WIDTH;
        ensure!(
            self.gang_width.is_none_or(is_valid),
            "--gang-width must be a power of two up to {MOST_GANG_WIDTH}"
        );
        Ok(Settings {
            gang_width: self.gang_width.or(self.checked.then_some(1)),
            debug_info: self.debug_info,
            checked: self.checked,
            disabled: self.disabled.iter().cloned().collect(),
            ..Settings::default()
        })
    }
}

fn check_section_name(name: &str) -> Result<()> {
    let is_plain = |next: char| next.is_ascii_alphanumeric() || "_.".contains(next);
    ensure!(
        (1..=100).contains(&name.len()) && name.chars().all(is_plain) && name != linked::SECTION,
        "`{name}` cannot name the code section\n  help: use letters, digits, `_` and `.`, as in `.itcm_text`"
    );
    Ok(())
}

pub fn check_fit(device: &Device, target: &Triple) -> Result<()> {
    let (name, triple) = (device.name(), &device.description.triple);
    if device.driver.is_some() {
        ensure!(
            !target.is_bare_metal(),
            "the device `{name}` has a driver, and drivers need Linux\n  help: give a --target with `linux` in it"
        );
        return Ok(());
    }
    ensure!(
        Triple::parse(triple).is_ok_and(|own| target.takes_code_for(&own)),
        "the device `{name}` is for {triple}, but the target is {}\n  help: give a --target or a device that fits, or give a separate processor a `[driver]`",
        target.as_str()
    );
    let bits = target.pointer_bits();
    ensure!(
        device.description.limits.address_bits == bits,
        "the device `{name}` does not have the {bits}-bit addresses of {triple}\n  \
         help: set `address-bits = {bits}` in its `[limits]`"
    );
    Ok(())
}
