//! The whole way from programs to the output folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clbake_compiler::Settings;
use clbake_format::Digest;
use clbake_format::bundle::Tool;
use clbake_format::digest::Hasher;
use serde_bytes::ByteBuf;

use crate::cache::Cache;
use crate::compile::{Outcome, compile_all};
use crate::device::Device;
use crate::driver::object::{Drivers, member_name, split_runtime};
use crate::frontend::Clang;
use crate::input::with_place;
use crate::jobs::Jobs;
use crate::output::Outputs;
use crate::program::Program;
use crate::runtime::{self, Flavour, Runtime};
use crate::tables::{self, Contents, Tables};
use crate::target::Triple;
use crate::toolchain::Toolchain;
use crate::translate::{Translated, translate_all};
use crate::{archive, budget, limits, link, report};

pub struct Job<'a> {
    pub name: &'a str,
    pub target: &'a Triple,
    pub devices: &'a [Device],
    pub code_section: Option<&'a str>,
    pub settings: Settings,
    pub cache: &'a Cache,
    pub jobs: Jobs,
}

/// Every program, compiled for every device.
pub struct Compiled<'p> {
    pub programs: Vec<Translated<'p>>,
    pub outcomes: Vec<Vec<Outcome>>,
    clang_version: String,
    /// The programs and scripts of external back ends.
    tool_files: Vec<PathBuf>,
}

pub struct Report {
    pub warnings: Vec<String>,
    pub remarks: Vec<String>,
    /// Every file and folder that was read.
    pub inputs: BTreeSet<PathBuf>,
    pub archive: PathBuf,
    /// The bundle's object.
    pub bundle: Vec<u8>,
    /// What its drivers need, as in `-ldl`.
    pub libraries: Vec<String>,
    pub used_c_compiler: bool,
}

impl Job<'_> {
    /// `read` holds the files that were read so far, other than sources.
    pub fn bake(
        &self,
        programs: &[Program],
        read: Vec<PathBuf>,
        driver: Option<Flavour>,
        wants_remarks: bool,
        out: &Path,
    ) -> Result<Report> {
        let with_driver = || self.devices.iter().filter_map(|device| device.driver.as_ref());
        let flavour = if with_driver().next().is_some() { Flavour::Drivers } else { Flavour::Static };
        let drivers = Drivers::build(self.devices, self.target)?;
        let runtime = runtime::get(self.target, flavour, self.cache)?;
        drivers.check_fit(&runtime.object, self.target)?;
        let compiled = self.compile(programs, &runtime)?;
        let Compiled { programs, outcomes, .. } = &compiled;
        let mut warnings = report::check(programs, outcomes, self.devices)?;
        budget::check(programs, outcomes, self.devices)?;
        let remarks =
            if wants_remarks { report::remarks(programs, outcomes, self.devices) } else { Vec::new() };

        let tables = self.lay_out(&compiled, &runtime, &drivers)?;
        let bundle = self.cached("bundle", tables.hash, || {
            link::bundle_object(&tables, self.name, self.target, &runtime.support, self.code_section)
        })?;

        let mut outputs = Outputs::new(out, self.name);
        let mut parts = split_runtime(&runtime.object, self.cache)?;
        parts.retain(|(member, _)| drivers.objects.keys().all(|name| *member != member_name(name)));
        parts.extend(drivers.objects.iter().map(|(name, object)| (member_name(name), object.clone())));
        let mut members: Vec<_> = parts.iter().map(|(name, object)| (&name[..], &object[..])).collect();
        members.insert(1, (archive::BUNDLE_MEMBER, &bundle));
        outputs.add_archive(archive::write(&members)?, &drivers.libraries);
        for blob in with_driver().flat_map(|driver| &driver.blobs).filter(|blob| !blob.embed) {
            outputs.add(format!("firmware/{}.bin", Digest::of(&blob.bytes)), blob.bytes.clone());
        }
        if let Some(flavour) = driver {
            outputs.add_driver(self.shared_library(flavour, &bundle, &drivers, tables.hash)?)?;
        }
        warnings.extend(outputs.add_headers()?);
        let built = programs.iter().zip(outcomes).filter(|(_, outcomes)| outcomes.iter().any(Result::is_ok));
        outputs.add_binaries(built.map(|(program, _)| program));
        let inputs = programs
            .iter()
            .flat_map(files_read)
            .chain(read)
            .chain(drivers.files)
            .chain(compiled.tool_files.clone())
            .collect();
        outputs.add_depfile(&inputs)?;
        let archive = outputs.archive_path();
        outputs.commit(&inputs)?;
        let used_c_compiler = driver.is_some() || !drivers.objects.is_empty();
        Ok(Report {
            warnings,
            remarks,
            inputs,
            archive,
            bundle,
            libraries: drivers.libraries,
            used_c_compiler,
        })
    }

    pub fn compile<'p>(&self, programs: &'p [Program], runtime: &Runtime) -> Result<Compiled<'p>> {
        let clang = Clang::find(self.cache, self.jobs.compile_seconds.unwrap_or(limits::CLANG_SECONDS))?;
        for device in self.devices.iter().filter(|device| device.description.has_compiler()) {
            let Some(file) = &device.file else { continue };
            let checked =
                device.variants.iter().try_for_each(|variant| clang.check_processor(&variant.target));
            checked.map_err(|error| with_place(&file.display().to_string(), error))?;
        }
        let settings = Settings {
            abi_name: self.target.abi().map(|(name, _)| name.to_owned()).unwrap_or_default(),
            support_routines: runtime.support_routines()?,
            ..self.settings.clone()
        };
        let toolchains =
            self.devices.iter().map(|device| Toolchain::new(device, &settings, &clang, self.cache));
        let toolchains = toolchains.collect::<Result<Vec<_>>>()?;
        let programs = translate_all(programs, self.devices, &clang, &self.jobs)?;
        let outcomes = compile_all(&programs, self.devices, &toolchains, self.cache, &self.jobs)?;
        let tool_files =
            toolchains.into_iter().flat_map(|own| own.backend).flat_map(|backend| backend.files).collect();
        Ok(Compiled { programs, outcomes, clang_version: clang.version, tool_files })
    }

    pub fn lay_out<'c>(
        &self,
        compiled: &'c Compiled,
        runtime: &Runtime,
        drivers: &Drivers,
    ) -> Result<Tables<'c>> {
        let llvm_version = clbake_compiler::llvm_version();
        let tools = [
            Tool { name: "clbake", version: env!("CARGO_PKG_VERSION") },
            Tool { name: "LLVM", version: &llvm_version },
            Tool { name: "clang", version: &compiled.clang_version },
            Tool { name: "rustc", version: &runtime.rustc },
        ];
        let contents = Contents {
            name: self.name,
            target: self.target.as_str(),
            tools: &tools,
            runtime: Digest::of(&[&runtime.object[..], &runtime.support].concat()),
            code_section: self.code_section,
            settings: &self.settings,
            devices: self.devices,
            drivers: &drivers.objects,
        };
        tables::lay_out(&contents, &compiled.programs, &compiled.outcomes)
    }

    fn shared_library(
        &self,
        flavour: Flavour,
        bundle: &[u8],
        drivers: &Drivers,
        hash: Digest,
    ) -> Result<Vec<u8>> {
        let runtime = runtime::get(self.target, flavour, self.cache)?;
        let purpose = format!("library {}", link::compiler_identity(self.target)?);
        let key = Hasher::default().field(hash).field(&runtime.object).finish();
        self.cached(&purpose, key, || link::shared_library(&runtime.object, bundle, drivers, self.target))
    }

    fn cached(&self, purpose: &str, key: Digest, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        Ok(self.cache.get_or_make(&(purpose, key.0), || make().map(ByteBuf::from))?.into_vec())
    }
}

fn files_read(translated: &Translated) -> Vec<PathBuf> {
    let parts = translated.program.source().into_iter().flat_map(|source| &source.parts);
    let headers = translated.headers.iter().filter_map(|header| header.file.as_ref()?.on_disk.clone());
    parts.map(|part| part.path.clone()).chain(headers).collect()
}
