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
use crate::frontend::Clang;
use crate::input::with_place;
use crate::jobs::Jobs;
use crate::output::Outputs;
use crate::program::Program;
use crate::runtime::{self, Flavour, Runtime};
use crate::tables::{self, Contents, Tables};
use crate::target::Triple;
use crate::translate::{Translated, translate_all};
use crate::{budget, link, report};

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
}

pub struct Report {
    pub warnings: Vec<String>,
    pub remarks: Vec<String>,
    /// Every file and folder that was read.
    pub inputs: BTreeSet<PathBuf>,
    /// The bundle's object.
    pub bundle: Vec<u8>,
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
        let runtime = runtime::get(self.target, Flavour::Static, self.cache)?;
        let compiled = self.compile(programs, &runtime)?;
        let Compiled { programs, outcomes, .. } = &compiled;
        let mut warnings = report::check(programs, outcomes, self.devices)?;
        budget::check(programs, outcomes, self.devices)?;
        let remarks =
            if wants_remarks { report::remarks(programs, outcomes, self.devices) } else { Vec::new() };

        let tables = self.lay_out(&compiled, &runtime)?;
        let bundle = self.cached("bundle", tables.hash, || {
            link::bundle_object(&tables, self.name, self.target, &runtime.support, self.code_section)
        })?;

        let mut outputs = Outputs::new(out, self.name);
        let members = [("runtime.o", &runtime.object[..]), ("bundle.o", &bundle)];
        outputs.add_archive(link::archive(&members)?);
        if let Some(flavour) = driver {
            outputs.add_driver(self.shared_library(flavour, &bundle, tables.hash)?)?;
        }
        warnings.extend(outputs.add_headers()?);
        let built = programs.iter().zip(outcomes).filter(|(_, outcomes)| outcomes.iter().any(Result::is_ok));
        outputs.add_binaries(built.map(|(program, _)| program));
        let inputs = programs.iter().flat_map(files_read).chain(read).collect();
        outputs.add_depfile(&inputs)?;
        outputs.commit(&inputs)?;
        Ok(Report { warnings, remarks, inputs, bundle })
    }

    pub fn compile<'p>(&self, programs: &'p [Program], runtime: &Runtime) -> Result<Compiled<'p>> {
        let clang = Clang::find(self.cache)?;
        for device in self.devices {
            let Some(file) = &device.file else { continue };
            let checked =
                device.variants.iter().try_for_each(|variant| clang.check_processor(&variant.target));
            checked.map_err(|error| with_place(&file.display().to_string(), error))?;
        }
        let programs = translate_all(programs, self.devices, &clang, &self.jobs)?;
        let settings = Settings {
            abi_name: self.target.abi().map(|(name, _)| name.to_owned()).unwrap_or_default(),
            support_routines: runtime.support_routines()?,
            ..self.settings.clone()
        };
        let outcomes = compile_all(&programs, self.devices, &settings, self.cache, &self.jobs)?;
        Ok(Compiled { programs, outcomes, clang_version: clang.version })
    }

    pub fn lay_out<'c>(&self, compiled: &'c Compiled, runtime: &Runtime) -> Result<Tables<'c>> {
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
            devices: self.devices,
        };
        tables::lay_out(&contents, &compiled.programs, &compiled.outcomes)
    }

    fn shared_library(&self, flavour: Flavour, bundle: &[u8], hash: Digest) -> Result<Vec<u8>> {
        let runtime = runtime::get(self.target, flavour, self.cache)?;
        let purpose = format!("library {:?}", link::linker_variables());
        let key = Hasher::default().field(hash).field(&runtime.object).finish();
        self.cached(&purpose, key, || link::shared_library(&runtime.object, bundle, self.target))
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
