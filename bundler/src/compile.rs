//! The second stage of a bake: machine code for each program, device and instruction set.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyhow::Result;
use clbake_compiler::{Compiled, Error, Footprint, Kernel, Settings, Target};
use clbake_format::Digest;
use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::cache::{Cache, digest_of};
use crate::device::Device;
use crate::driver::backend::Backend;
use crate::features::Optional;
use crate::fpga::Toolkit;
use crate::jobs::Jobs;
use crate::program::Program;
use crate::toolchain::Toolchain;
use crate::translate::{Bitcode, Translated};
use crate::{limits, signals};

/// Every kernel is compiled under this suffix, which then becomes the digest of its object. Equal
/// code thus gets equal symbols and is stored once, and different code never shares a symbol.
const PLACEHOLDER: &str = ".clbake_code_name";

/// One program's code for one instruction set.
#[derive(Serialize, Deserialize)]
pub struct Object {
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    pub digest: [u8; 32],
    pub kernels: Vec<Kernel>,
    pub footprints: Vec<Footprint>,
    /// Where a driver's image was linked, each kernel's offset in it; or else empty.
    pub entries: Vec<u32>,
}

/// A program on one device: an object for each variant, or why there is none.
/// A compiled object or a library has no code of its own.
pub type Outcome = Result<Vec<Arc<Object>>, Failure>;

#[derive(Clone)]
pub enum Failure {
    /// The unit's diagnostics say why.
    FrontEnd,
    Compiler(String),
}

struct Task<'a> {
    program: &'a Program,
    modules: &'a [Arc<Bitcode>],
    target: &'a Target,
    settings: Settings,
    backend: Option<&'a Backend<'a>>,
    toolkit: Option<&'a Toolkit>,
}

/// For each program, an outcome for each device.
pub fn compile_all(
    programs: &[Translated],
    devices: &[Device],
    toolchains: &[Toolchain],
    cache: &Cache,
    jobs: &Jobs,
) -> Result<Vec<Vec<Outcome>>> {
    // A program that is listed twice is one entry, with the local sizes of both.
    let mut local_sizes: BTreeMap<Digest, BTreeSet<[u32; 3]>> = BTreeMap::new();
    for translated in programs {
        local_sizes.entry(translated.id).or_default().extend(&translated.program.local_sizes);
    }
    let mut tasks = BTreeMap::new();
    let mut plan = Vec::new();
    for translated in programs {
        let mut keys_by_device = Vec::new();
        for ((unit, device), Toolchain { settings, backend }) in
            translated.units.iter().zip(devices).zip(toolchains)
        {
            let debug_info = (settings.debug_info || translated.debug_info) && device.driver.is_none();
            let named = unit.modules.iter().flatten().filter(|_| debug_info || settings.checked);
            let settings = Settings {
                debug_info,
                source_files: named.map(|module| module.files.clone()).collect(),
                partial_groups: device.has(Optional::NonUniformWorkGroups) && !translated.uniform_groups,
                has_variables: device.has(Optional::ProgramVariables),
                symbol_suffix: if device.driver.is_some() { "" } else { PLACEHOLDER }.to_owned(),
                no_contract: !translated.program.contract,
                denormals_are_zero: translated.denormals_are_zero,
                local_sizes: local_sizes[&translated.id].iter().copied().collect(),
                ..settings.clone()
            };
            let variants = if translated.step.is_executable() && device.description.has_compiler() {
                &device.variants[..]
            } else {
                &[]
            };
            keys_by_device.push(unit.modules.as_deref().map(|modules| {
                let mut keys = Vec::new();
                for variant in variants {
                    let task = Task {
                        program: translated.program,
                        modules,
                        target: &variant.target,
                        settings: settings.clone(),
                        backend: backend.as_ref(),
                        toolkit: device.toolkit.as_ref(),
                    };
                    let key = task.key();
                    keys.push(key);
                    tasks.insert(key, task);
                }
                keys
            }));
        }
        plan.push(keys_by_device);
    }

    let mut tasks: Vec<_> = tasks.into_iter().collect();
    // The largest first, so that no core is left alone with one at the end.
    tasks.sort_by_key(|(_, task)| {
        std::cmp::Reverse(task.modules.iter().map(|module| module.bytes.len()).sum::<usize>())
    });
    let results = jobs.map("compiling", &tasks, |(key, task)| {
        let result: Result<Object, String> = cache.get_or_make(&key.0, || {
            match (task.run_within(jobs.compile_seconds.unwrap_or(limits::LLVM_SECONDS)), task.toolkit) {
                (Ok(object), Some(toolkit)) => toolkit.link_kernels(object),
                (result, _) => Ok(result),
            }
        })?;
        let result = match (result, task.backend) {
            (Ok(bitcode), Some(backend)) => finish(bitcode, backend, cache)?,
            (result, _) => result,
        };
        Ok((*key, result.map(Arc::new).map_err(Failure::Compiler)))
    })?;
    let results: BTreeMap<_, _> = results.into_iter().collect();
    let outcome = |keys: Option<Vec<Digest>>| {
        keys.ok_or(Failure::FrontEnd)?.iter().map(|key| results[key].clone()).collect()
    };
    Ok(plan.into_iter().map(|by_device| by_device.into_iter().map(outcome).collect()).collect())
}

/// Replaces bitcode by what a back end makes of it. Its failures may pass, and so are not cached.
fn finish(mut object: Object, backend: &Backend, cache: &Cache) -> Result<Result<Object, String>> {
    let key = ("image", object.digest, backend.digest.0);
    object.bytes = match cache.get::<ByteBuf>(&key) {
        Some(image) => image.into_vec(),
        None if object.kernels.is_empty() => Vec::new(),
        None => match backend.run(&object.bytes)? {
            Ok(image) => cache.put(&key, &serde_bytes::Bytes::new(&image)).and(Ok(image))?,
            Err(message) => return Ok(Err(message)),
        },
    };
    object.digest = Digest::of(&object.bytes).0;
    object.footprints.iter_mut().for_each(|footprint| footprint.code_bytes = object.bytes.len() as u64);
    Ok(Ok(object))
}

impl Task<'_> {
    fn key(&self) -> Digest {
        let modules: Vec<_> = self.modules.iter().map(|module| module.digest.0).collect();
        digest_of(&(
            "object",
            modules,
            self.target,
            &self.settings,
            self.backend.map(|backend| backend.digest.0),
            self.toolkit,
        ))
    }

    fn run_within(&self, seconds: u32) -> Result<Object, String> {
        let program = self.program.describe();
        let last_words = format!(
            "error: LLVM crashed on {program}\n  help: please report it; --gang-width 1 may avoid it\n"
        );
        limits::within(seconds, &program, || signals::with_last_words(&last_words, || self.run()))
    }

    fn run(&self) -> Result<Object, String> {
        let modules: Vec<&[u8]> = self.modules.iter().map(|module| &module.bytes[..]).collect();
        let Compiled { object: mut bytes, mut kernels, footprints } =
            or_fall_back(&self.settings, |settings| {
                clbake_compiler::compile(&modules, self.target, settings)
            })?;
        let digest = Digest::of(&bytes);
        let entries = Vec::new();
        if self.target.remote.is_some() {
            return Ok(Object { bytes, digest: digest.0, kernels, footprints, entries });
        }
        let suffix = format!(".{digest:.*}", PLACEHOLDER.len() - 1);
        for at in memmem::find_iter(&bytes, PLACEHOLDER).collect::<Vec<_>>() {
            bytes[at..at + PLACEHOLDER.len()].copy_from_slice(suffix.as_bytes());
        }
        for kernel in &mut kernels {
            kernel.code.symbol = kernel.code.symbol.replace(PLACEHOLDER, &suffix);
        }
        Ok(Object { bytes, digest: digest.0, kernels, footprints, entries })
    }
}

/// Where the compiler trips over its own code, the program still gets the version that needs no vectoriser.
fn or_fall_back(
    settings: &Settings,
    compile: impl Fn(&Settings) -> Result<Compiled, Error>,
) -> Result<Compiled, String> {
    let attempt = |settings: &Settings| catch_unwind(AssertUnwindSafe(|| compile(settings)));
    match attempt(settings) {
        Ok(Ok(compiled)) => return Ok(compiled),
        Ok(Err(error @ Error::Program { .. })) => return Err(error.to_string()),
        Ok(Err(Error::Llvm(_))) | Err(_) => {}
    }
    let plain = attempt(&Settings { gang_width: Some(1), ..settings.clone() });
    let plain = plain.map_err(|_| "the kernel compiler has a fault\n  help: please report it")?;
    let mut compiled = plain.map_err(|error| error.to_string())?;
    for kernel in &mut compiled.kernels {
        kernel.code.scalar_reason = Some("the vectoriser has a fault; please report it".to_owned());
    }
    Ok(compiled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_compilers_own_faults_are_worked_round() {
        let outcome = |fail: fn() -> Error| {
            let plain = Compiled { object: vec![1], kernels: Vec::new(), footprints: Vec::new() };
            let compile = |settings: &Settings| settings.gang_width.map(|_| plain.clone()).ok_or_else(fail);
            or_fall_back(&Settings::default(), compile).map(|compiled| compiled.object)
        };
        assert_eq!(outcome(|| Error::Llvm("broken module".into())), Ok(vec![1]));
        assert_eq!(outcome(|| panic!("a pass has a fault")), Ok(vec![1]));
        assert!(outcome(|| Error::Program { message: "recursion".into(), help: String::new() }).is_err());
    }
}
