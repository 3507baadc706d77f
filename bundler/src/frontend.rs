//! OpenCL C to SPIR bitcode, by clang.
//!
//! clang first preprocesses, to tell which headers the program reads. It then compiles in a virtual
//! file system that holds only those, so that the code depends on nothing that was not hashed.

use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitStatus, Output};

use anyhow::{Result, bail, ensure};
use clbake_compiler::Target;
use clbake_format::options::{BuildOption, Options};
use clbake_format::{Digest, spirv};
use memchr::memmem;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::cache::Cache;
use crate::device::Device;
use crate::files;
use crate::includes::{self, Directive, Files, Header, Unhashable, without_dots};
use crate::program::Source;
use crate::{limits, tools};

/// What clang's diagnostics and line tables call the source.
pub const SOURCE_NAME: &str = "<stdin>";

const DEVICE_HEADER: &str = "__clbake_device.h";

/// A header's path may be one of this machine's, which must not reach the code.
const BARE_FILE_NAMES: [&str; 2] = ["-D__FILE__=__FILE_NAME__", "-D__builtin_FILE=__builtin_FILE_NAME"];

const FIXED_ARGUMENTS: &[&str] = &[
    "-O2",
    "-disable-llvm-passes",
    "-nostdsysteminc",
    "-finclude-default-header",
    "-fdeclare-opencl-builtins",
    "-cl-kernel-arg-info",
    "-ffp-contract=on",
    "-fgnuc-version=4.2.1",
    "-fc++-static-destructors=none",
    // Real kernels pass unset variables that go unused, and read arrays through pointers of other types.
    "-no-enable-noundef-analysis",
    "-relaxed-aliasing",
    "-discard-value-names",
    "-ferror-limit",
    "19",
    "-fbracket-depth",
    "256",
    "-fno-diagnostics-show-line-numbers",
    "-debug-info-kind=line-tables-only",
    "-dwarf-version=5",
    "-fdebug-compilation-dir=.",
    "-source-date-epoch",
    "0",
    "-Wno-builtin-macro-redefined",
    BARE_FILE_NAMES[0],
    BARE_FILE_NAMES[1],
    "-D__OPENCL_VERSION__=300",
];

/// Newer versions of clang refuse what these name, but kernels written for other drivers rely on it.
const TOLERATED: [&str; 4] =
    ["implicit-int", "incompatible-pointer-types", "int-conversion", "return-mismatch"];

/// These permit something, or are for a later stage, or ask for what is always so. clang would hinder the later passes or warn.
const FLAGS_WITHOUT_EFFECT: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-kernel-arg-info",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-g",
];

#[derive(Serialize, Deserialize)]
pub struct Module {
    /// None where the source has an error.
    #[serde(with = "serde_bytes")]
    pub bitcode: Option<Vec<u8>>,
    pub diagnostics: String,
}

pub struct Clang<'c> {
    path: PathBuf,
    pub version: String,
    resource_folder: PathBuf,
    cache: &'c Cache,
    /// For one run.
    seconds: u32,
}

impl<'c> Clang<'c> {
    pub fn find(cache: &'c Cache, seconds: u32) -> Result<Self> {
        let path = tools::llvm("clang")?;
        let key = ("clang", tools::identity(&path)?);
        let (version, resource_folder) = cache.get_or_make(&key, || {
            let first_line = |option| {
                let answer = tools::run(Command::new(&path).arg(option))?;
                anyhow::Ok(answer.lines().next().unwrap_or_default().to_owned())
            };
            Ok((first_line("--version")?, PathBuf::from(first_line("-print-resource-dir")?)))
        })?;
        Ok(Self { path, version, resource_folder, cache, seconds })
    }

    /// LLVM's back end would end the process over a processor that it does not know, and ignore such a feature.
    pub fn check_processor(&self, target: &Target) -> Result<()> {
        if target.remote.as_ref().is_some_and(|remote| remote.data_layout.is_some()) {
            return Ok(());
        }
        self.cache.get_or_make(
            &("processor", &self.version, &target.triple, &target.cpu, &target.features),
            || {
                let mut clang = Command::new(&self.path);
                clang.args([
                    "-cc1",
                    "-S",
                    "-o",
                    "-",
                    "-triple",
                    &target.triple,
                    "-target-cpu",
                    &target.cpu,
                    "/dev/null",
                ]);
                clang.args(target.features.iter().flat_map(|feature| ["-target-feature", feature]));
                let Output { status, stderr, .. } = tools::output(&mut clang)?;
                let complaint = String::from_utf8_lossy(&stderr).replace("\nnote:", "\n  help:");
                ensure!(
                    !complaint.contains("unknown target triple") && !complaint.contains("unable to create target"),
                    "LLVM does not know the triple `{}`\n  help: give the device a `data-layout` and a `backend`",
                    target.triple
                );
                ensure!(status.success(), "{}", complaint.trim_start_matches("error: ").trim_end());
                if let Some((feature, _)) = complaint.split_once(" is not a recognized feature") {
                    bail!(
                        "unknown feature {feature}\n  help: `llc-22 -mtriple={} -mattr=help` lists them",
                        target.triple
                    );
                }
                Ok(())
            },
        )
    }

    /// Compiles a source for a device, and gives the headers that it asked for.
    pub fn translate(
        &self,
        source: &Source,
        options: &Options,
        device: &Device,
    ) -> Result<(Module, Vec<Header>)> {
        if let Some(module) = spirv::Module::from_text(&source.text) {
            return Ok((crate::spirv::translate(&module, device, self.cache, self.seconds)?, Vec::new()));
        }
        let (mut files, folders) = source.header_places(options);
        let mut call = Call { text: &source.text, arguments: arguments(options, device), folders };
        // An assembler's directive could read any file.
        call.arguments.extend(source.is_recorded.then(|| "-fno-gnu-inline-asm".to_owned()));
        let add_device_header = |files: &mut Files| {
            device.header.iter().for_each(|header| files.insert(DEVICE_HEADER, header.clone()));
        };
        call.arguments
            .extend(device.header.iter().flat_map(|_| ["-include", DEVICE_HEADER]).map(str::to_owned));

        add_device_header(&mut files);
        let found =
            self.find_headers(&call, &files).and_then(|headers| Ok((Files::only(&headers)?, headers)));
        let (mut read, headers) = match found {
            Err(error) if error.is::<Unhashable>() => {
                return Ok((Module { bitcode: None, diagnostics: format!("error: {error}\n") }, Vec::new()));
            }
            found => found?,
        };
        add_device_header(&mut read);
        if headers.is_empty() {
            call.folders.clear();
            call.arguments.retain(|argument| !BARE_FILE_NAMES.contains(&argument.as_str()));
        }
        let module = self.cache.get_or_make(&("module", self.key(&call, &read)), || {
            let Output { status, stdout, stderr } = self.run(&call, &read, &["-emit-llvm-bc"])?;
            let diagnostics = String::from_utf8_lossy(&stderr).into_owned();
            // Any other end, such as a kill for want of memory, says nothing lasting of the source.
            ensure!(matches!(status.code(), Some(0 | 1)), crash_report(status, &diagnostics));
            Ok(Module { bitcode: status.success().then_some(stdout), diagnostics })
        })?;
        Ok((module, headers))
    }

    fn find_headers(&self, call: &Call, files: &Files) -> Result<Vec<Header>> {
        if memmem::find(call.text, b"include").is_none() {
            return Ok(Vec::new());
        }
        let resolve =
            |directives: &[Directive]| includes::resolve(directives, call.text, files, &call.folders);
        let digests = |headers: &[Header]| -> Vec<_> {
            headers.iter().map(|header| header.digest().map(|digest| digest.0)).collect()
        };
        // While the files that it found are the same, the preprocessor would ask for the same again.
        let key = ("directives", self.key(call, files));
        if let Some((directives, seen)) = self.cache.get::<(Vec<Directive>, Vec<Option<[u8; 32]>>)>(&key) {
            let headers = resolve(&directives)?;
            if digests(&headers) == seen {
                return Ok(headers);
            }
        }
        let output = self.run(call, files, &["-E", "-dI"])?;
        ensure!(
            output.status.code().is_some(),
            crash_report(output.status, &String::from_utf8_lossy(&output.stderr))
        );
        let directives = includes::directives_in(&String::from_utf8_lossy(&output.stdout))?;
        let headers = resolve(&directives)?;
        self.cache.put(&key, &(directives, digests(&headers)))?;
        Ok(headers)
    }

    fn key(&self, call: &Call, files: &Files) -> impl Serialize + use<> {
        let digests =
            files.memory.iter().map(|(path, text)| (path.as_os_str().to_owned(), Digest::of(text).0));
        let (arguments, folders) = (call.arguments.clone(), call.folders.clone());
        let disk = files.disk.clone().map(PathBuf::into_os_string);
        (self.version.clone(), Digest::of(call.text).0, arguments, folders, digests.collect::<Vec<_>>(), disk)
    }

    fn run(&self, call: &Call, files: &Files, action: &[&str]) -> Result<Output> {
        let scratch = files::scratch()?;
        let current = fs_err::canonicalize(match &files.disk {
            Some(root) => Path::new(".").join(root),
            None => deep_enough(scratch.path(), call, files)?,
        })?;
        let (overlay, text) = (scratch.path().join("overlay.json"), scratch.path().join("source"));
        fs_err::write(&overlay, self.overlay(call, files, &current, scratch.path())?)?;
        fs_err::write(&text, call.text)?;

        // The driver would read configuration files and variables such as CPATH. `-cc1` does not.
        let mut clang = Command::new(&self.path);
        clang.arg("-cc1").args(action).args(["-x", "cl", "-o", "-", "-ivfsoverlay"]).arg(overlay);
        clang.arg("-resource-dir").arg(&self.resource_folder);
        // In a file, as a `-D` may be longer than the system lets an argument be.
        let quoted =
            |argument: &String| format!("\"{}\"\n", argument.replace('\\', "\\\\").replace('"', "\\\""));
        let arguments = scratch.path().join("arguments");
        fs_err::write(&arguments, call.arguments.iter().map(quoted).collect::<String>())?;
        clang.arg(format!("@{}", files::as_text(&arguments)?));
        // With `./`, no folder's name can be read as an option or as relative to a system root.
        let folders = call.folders.iter().map(String::as_str).chain([""]);
        clang.args(folders.map(|folder| format!("-I{}", Path::new(".").join(folder).display())));
        limits::run_confined(
            clang.arg("-").current_dir(current).stdin(std::fs::File::open(text)?),
            self.seconds,
        )
    }

    /// Writes the files in memory under `scratch`, and describes where clang is to see them.
    fn overlay(&self, call: &Call, files: &Files, current: &Path, scratch: &Path) -> Result<String> {
        let absolute = |path: &Path| without_dots(&current.join(path)).to_string_lossy().into_owned();
        let own_headers = self.resource_folder.join("include");
        let mut roots = vec![
            json!({"type": "directory-remap", "name": absolute(&own_headers), "external-contents": absolute(&own_headers)}),
        ];
        if files.disk.is_none() {
            let folders = call.folders.iter().map(String::as_str).chain([""]);
            roots.extend(
                folders.map(
                    |path| json!({"type": "directory", "name": absolute(path.as_ref()), "contents": []}),
                ),
            );
        }
        for (path, text) in &files.memory {
            let copy = scratch
                .join(Digest::of(files.first_spelling(path).as_os_str().as_encoded_bytes()).to_string());
            fs_err::write(&copy, text)?;
            roots.push(
                json!({"type": "file", "name": absolute(path), "external-contents": files::as_text(&copy)?}),
            );
        }
        let fallthrough = files.disk.is_some();
        Ok(json!({"version": 0, "use-external-names": false, "fallthrough": fallthrough, "roots": roots})
            .to_string())
    }
}

/// A folder under `scratch`, from which no path of the call leads out of it.
fn deep_enough(scratch: &Path, call: &Call, files: &Files) -> Result<PathBuf> {
    let paths =
        files.memory.keys().cloned().chain(call.folders.iter().map(|folder| without_dots(folder.as_ref())));
    let steps_up = |path: PathBuf| path.components().filter(|part| *part == Component::ParentDir).count();
    // Of a name that no header's folder has.
    let folder = scratch.join("%/".repeat(paths.map(steps_up).max().unwrap_or(0)));
    fs_err::create_dir_all(&folder)?;
    Ok(folder)
}

/// Where clang was, without its backtrace.
fn crash_report(status: ExitStatus, stderr: &str) -> String {
    let place = stderr.lines().find_map(|line| line.strip_prefix("1.\t")?.strip_prefix(SOURCE_NAME));
    let place =
        place.map(|place| format!("\n  note: at line {}", place.trim_start_matches(':'))).unwrap_or_default();
    format!(
        "clang stopped with {status}{place}\n  \
         help: if an expression or a macro is thousands of terms long or deep, split it up"
    )
}

struct Call<'a> {
    text: &'a [u8],
    arguments: Vec<String>,
    /// Searched in order, before the current folder.
    folders: Vec<String>,
}

fn arguments(options: &Options, device: &Device) -> Vec<String> {
    let description = &device.description;
    let triple = if device.pointer_bits() == 64 { "spir64" } else { "spir" };
    let mut arguments = vec!["-triple".to_owned(), format!("{triple}-unknown-unknown")];
    arguments.extend(FIXED_ARGUMENTS.iter().copied().map(str::to_owned));
    let supported: String =
        [device.extensions(), device.c_features()].concat().iter().flat_map(|name| [",+", name]).collect();
    arguments.push(format!("-cl-ext=-all{supported}"));
    arguments.extend((!description.limits.images).then(|| "-U__IMAGE_SUPPORT__".to_owned()));
    arguments.extend(description.embedded_profile.then(|| "-D__EMBEDDED_PROFILE__=1".to_owned()));
    if !options.has("-Werror") {
        arguments.extend(TOLERATED.map(|warning| format!("-Wno-error={warning}")));
    }
    arguments.push("-cl-std=CL1.2".to_owned());
    arguments.extend(options.iter().filter_map(|option| match option {
        BuildOption::Define(definition) => Some(format!("-D{definition}")),
        BuildOption::Flag("-cl-uniform-work-group-size") => Some("-foffload-uniform-block".to_owned()),
        BuildOption::Standard(name) | BuildOption::Flag(name) => {
            (!FLAGS_WITHOUT_EFFECT.contains(&name)).then(|| name.to_owned())
        }
        BuildOption::Include(_) => None,
    }));
    arguments
}
