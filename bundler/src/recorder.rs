//! `clbake record`: runs a command on a driver that has each program compiled as it is asked for.
//!
//! The driver (`record.rs` in the runtime) and this module share a session folder:
//!
//! | Path | Is |
//! |---|---|
//! | `clbake`, `recording` | links to this executable and to the recording |
//! | `environment` | the variables to run this executable with, each ending in a NUL |
//! | `platform.json` | the options of `clbake record` |
//! | `driver/` | the driver, with a bundle of devices and no programs |
//! | `work/*/` | one request, as a recording; `bundle.so` is the answer |
//! | `built/KEY-VARIANT.so` | the answer to a request that reads no header, for its next time |
//! | `reached`, `found-device`, `wrong-type` | there once the command has listed platforms, got a device, or not |

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use clbake_compiler::Settings;
use clbake_format::Digest;
use clbake_format::miss::Shell;
use clbake_format::recording::{self, PROGRAMS};
use fs_err::os::unix::fs::symlink;

use crate::bake::Job;
use crate::builder::{Platform, check_fit};
use crate::cache::Cache;
use crate::cli::exit_code;
use crate::device::{Device, is_file_name};
use crate::jobs::Jobs;
use crate::link::{self, LOADER};
use crate::manifest::Manifest;
use crate::program::{Action, Program};
use crate::recording::Recording;
use crate::runtime::{Flavour, Runtime};
use crate::target::{HOST, Triple};
use crate::translate::{Translated, with_request};
use crate::{files, signals};

const NAME: &str = "recorded";
const SESSION_VARIABLE: &str = "CLBAKE_RECORD_SESSION";

/// Runs `command`, and gives its exit status.
pub fn record(platform: &Platform, out: &Path, command: &[OsString]) -> Result<ExitCode> {
    let host = Host::open(platform)?;
    // Not in the temporary folder, from which code may not be allowed to run.
    let session = files::scratch_in(host.cache.folder())?;
    let session = session.path();
    let driver = session.join("driver");
    host.job().bake(&[], Vec::new(), Some(Flavour::Record), false, &driver)?;
    fs_err::create_dir_all(out.join(PROGRAMS))?;
    tempfile::tempfile_in(out.join(PROGRAMS))
        .with_context(|| format!("cannot write in {}", out.display()))?;
    write_session(session, platform, &host.cache, out)?;
    let (recording, bake) = (Recording { folder: out }, bake_command(platform, &host.target, out)?);
    let before = recording.program_files()?.len();

    let (program, arguments) = command.split_first().context("no command is given")?;
    let inherited = env::var_os("LD_LIBRARY_PATH").filter(|path| !path.is_empty());
    let library_path = [driver.clone()].into_iter().chain(inherited.iter().flat_map(env::split_paths));
    let mut child = Command::new(program);
    child
        .args(arguments)
        .env(SESSION_VARIABLE, session)
        .env("LD_LIBRARY_PATH", env::join_paths(library_path)?);
    // For a command that brings a loader of its own. Loaders differ in which of these they read.
    child.env("OCL_ICD_VENDORS", driver.join("vendors")).env("OPENCL_VENDOR_PATH", driver.join("vendors"));
    // For one that is linked to an archive.
    child.env_remove("OCL_ICD_FILENAMES").env("CLBAKE_MISSES", std::path::absolute(out)?);
    let status = signals::wait_passing_on(
        child.spawn().with_context(|| format!("cannot run `{}`", program.display()))?,
    )?;

    eprintln!("{}", summary(session, &bake, out, before, recording.program_files()?.len()));
    Ok(exit_code(status))
}

fn write_session(session: &Path, platform: &Platform, cache: &Cache, out: &Path) -> Result<()> {
    symlink(env::current_exe()?, session.join("clbake"))?;
    symlink(std::path::absolute(out)?, session.join("recording"))?;
    fs_err::create_dir(session.join("built"))?;
    // A jobserver's descriptors would not be those of the command's children.
    let variables =
        env::vars_os().filter(|(name, _)| !name.as_bytes().ends_with(b"FLAGS") && name != "TMPDIR");
    // The command may change its folder.
    let variables = variables.chain([("TMPDIR".into(), std::path::absolute(env::temp_dir())?.into())]);
    let variables =
        variables.flat_map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes(), b"\0"].concat());
    fs_err::write(session.join("environment"), variables.collect::<Vec<_>>())?;
    let mut anywhere = Platform { cache_dir: Some(cache.folder().to_owned()), ..platform.clone() };
    for name in anywhere.devices.iter_mut().filter(|name| is_file_name(name)) {
        *name = std::path::absolute(&name)?.to_string_lossy().into_owned();
    }
    Ok(fs_err::write(session.join("platform.json"), serde_json::to_vec(&anywhere)?)?)
}

/// The command that bakes the recording for the same platform.
fn bake_command(platform: &Platform, host: &Triple, out: &Path) -> Result<String> {
    let devices = platform.load(&Manifest::default(), host, &mut Vec::new())?;
    let foreign = devices.iter().find(|device| check_fit(device, host).is_err());
    let target = foreign.map(|device| Triple::parse(&device.description.triple)).transpose()?;
    let mut words = vec!["clbake build".to_owned()];
    words.extend(target.iter().map(|target| format!("--target {}", target.as_str())));
    words.extend(platform.devices.iter().map(|name| format!("--device {}", Shell(name))));
    words.extend(platform.report_as.map(|kind| format!("--report-as {}", kind.name())));
    words.push(format!("--recording {}", Shell(out.display())));
    words.extend(target.is_none().then(|| "--icd".to_owned()));
    Ok(words.join(" ") + " -o out")
}

fn summary(session: &Path, bake: &str, out: &Path, before: usize, after: usize) -> String {
    let happened = |name| session.join(name).exists();
    if happened("work") || after > before {
        let (new, out) = (after.saturating_sub(before), out.display());
        let plural = if after == 1 { "" } else { "s" };
        format!("clbake: {out} holds {after} program{plural}, {new} new; `{bake}` bakes them")
    } else if happened("wrong-type") && !happened("found-device") {
        "warning: nothing was recorded: the command asked only for a type of device that the platform lacks\n  \
         help: if it wants a GPU, give `--report-as gpu` to both `clbake record` and `clbake build`"
            .to_owned()
    } else if happened("reached") || happened("found-device") {
        "warning: nothing was recorded: the command reached clbake's platform, but built no program\n  \
         help: run it on an input that makes it use its kernels, and check that it does not choose a platform by name; \
         if it keeps only GPUs, give `--report-as gpu` to both `clbake record` and `clbake build`"
            .to_owned()
    } else {
        format!(
            "warning: nothing was recorded: the command never reached clbake's platform\n  \
             help: it must call OpenCL through {LOADER}, and keep LD_LIBRARY_PATH or OCL_ICD_VENDORS as they are set"
        )
    }
}

/// What both sides of a session bake with.
struct Host {
    jobs: Jobs,
    target: Triple,
    devices: Vec<Device>,
    cache: Cache,
}

impl Host {
    fn open(platform: &Platform) -> Result<Self> {
        let (jobs, target) = (Jobs::new(None, false), Triple::parse(HOST)?);
        Ok(Self {
            jobs,
            devices: on_host(platform, &target)?,
            target,
            cache: Cache::open(platform.cache_dir.as_deref())?,
        })
    }

    fn job(&self) -> Job<'_> {
        let Self { jobs, target, devices, cache } = self;
        Job {
            name: NAME,
            target,
            devices,
            code_section: None,
            settings: Settings::default(),
            cache,
            jobs: *jobs,
        }
    }
}

/// The platform's devices, with their own answers and this machine's instruction sets.
fn on_host(platform: &Platform, host: &Triple) -> Result<Vec<Device>> {
    let generic = Device::generic(host)?;
    let mut devices = platform.load(&Manifest::default(), host, &mut Vec::new())?;
    devices.iter_mut().for_each(|device| device.take_code_from(&generic));
    Ok(devices)
}

/// The driver's request: compile one program, add it to the recording, and leave a library to load.
#[derive(clap::Args)]
pub struct Answer {
    session: PathBuf,
    work: PathBuf,
    /// The instruction set that the driver will run.
    variant: String,
    /// A program that the recording may hold already, instead of the one in `work`.
    binary: Option<Digest>,
}

impl Answer {
    pub fn run(&self) -> Result<()> {
        let platform: Platform = serde_json::from_slice(&fs_err::read(self.session.join("platform.json"))?)?;
        let mut host = Host::open(&platform)?;
        host.devices
            .iter_mut()
            .for_each(|device| device.variants.retain(|variant| variant.name == self.variant));

        let folder = self.session.join("recording");
        let recording = Recording { folder: &folder };

        let programs = match self.binary {
            Some(id) => with_inputs(&recording, vec![id], None)?,
            None => {
                let request = Recording { folder: &self.work };
                let file = request.program_files()?.pop().context("the request is missing")?;
                let program = request.load_program(&file, Some(Path::new("")))?;
                let inputs =
                    if let Action::Link(inputs) = &program.action { inputs.clone() } else { Vec::new() };
                with_inputs(&recording, inputs, Some(program))?
            }
        };
        // A binary from another recording: the client falls back to source.
        if programs.is_empty() {
            return Ok(());
        }
        let job = host.job();
        let compiled = job.compile(&programs, &Runtime::default())?;
        // A link comes after its inputs.
        let (done, outcomes) =
            compiled.programs.iter().zip(&compiled.outcomes).next_back().context("no program")?;
        if self.binary.is_none() {
            save(done, outcomes.iter().all(Result::is_ok), &folder)?;
        }

        let tables = job.lay_out(&compiled, &Runtime::default(), &Default::default())?;
        let made = self.work.join(format!("{}.so", std::process::id()));
        fs_err::create_dir_all(&self.work)?;
        link::loadable_bundle(&tables, NAME, &host.target, &made)?;
        // One file for one bundle, so that a process maps it once. The first to make it wins.
        let name = if done.headers.is_empty() { done.key } else { tables.hash };
        let shared = self.session.join(format!("built/{name}-{}.so", self.variant));
        let is_shared = std::fs::hard_link(&made, &shared).is_ok() || shared.exists();
        let answer = self.work.join("bundle.so");
        match symlink(if is_shared { &shared } else { &made }, &answer) {
            // Another process asked for the same binary.
            Err(_) if answer.exists() => Ok(()),
            result => Ok(result?),
        }
    }
}

/// `program`, the recorded programs with these ids, and all that those link.
fn with_inputs(
    recording: &Recording,
    mut wanted: Vec<Digest>,
    program: Option<Program>,
) -> Result<Vec<Program>> {
    let mut programs: Vec<_> = program.into_iter().collect();
    let files = if wanted.is_empty() { Default::default() } else { recording.files_by_id()? };
    while let Some(id) = wanted.pop() {
        if let Some(file) =
            files.get(&id).filter(|_| programs.iter().all(|known| known.recorded_id != Some(id)))
        {
            let program = recording.load_program(file, None)?;
            if let Action::Link(inputs) = &program.action {
                wanted.extend(inputs);
            }
            programs.push(program);
        }
    }
    Ok(programs)
}

fn save(done: &Translated, built: bool, folder: &Path) -> Result<()> {
    let headers = done.headers.iter().flat_map(|header| &header.file);
    let headers: BTreeMap<_, _> = headers.map(|file| (file.path.clone(), file.text.clone())).collect();
    let headers = Vec::from_iter(headers);
    let outcome = Some((done.id, built));
    let files =
        with_request(done.program, |request| Ok(recording::Program { request, headers, outcome }.files()))?;
    for (path, contents) in files {
        let path = folder.join(path);
        if std::fs::read(&path).ok().as_ref() != Some(&contents) {
            files::write_whole(&path, &contents)?;
        }
    }
    Ok(())
}
