//! Running cases on one OpenCL runtime, in a child process so that a crash or a hang costs one case.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, thread};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::launch::Session;
use crate::{Case, Outcomes, host};

const JOB_VARIABLE: &str = "CLBAKE_HARNESS_JOB";
const SECONDS_FOR_A_CASE: u32 = 60;

/// After a first launch, a case is timed for at least this many launches and this long.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Repeat {
    pub launches: u32,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Peer {
    Pocl,
    Intel,
}

impl Peer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pocl => "PoCL",
            Self::Intel => "Intel",
        }
    }

    /// Finds the peer under the prefix that its variable names, or else installs it under `build`.
    pub fn runtime(self, build: &Path) -> Result<Runtime> {
        let (variable, package) = match self {
            Self::Pocl => ("POCL_PREFIX", "pocl-cpu=7.1"),
            Self::Intel => ("INTEL_OPENCL_PREFIX", "intel-opencl-rt=2026.2"),
        };
        let peers = std::path::absolute(build)?.join("peers");
        let given = env::var_os(variable).map(PathBuf::from);
        let prefix = given.clone().unwrap_or_else(|| peers.join(self.name()));
        let vendors = prefix.join("etc/OpenCL/vendors");
        if given.is_none() && !vendors.exists() {
            eprintln!("Installing {package} from conda-forge into {}", prefix.display());
            let mut install = Command::new("micromamba");
            install.args(["create", "--yes", "--channel", "conda-forge", package, "--prefix"]).arg(&prefix);
            output_of(&mut install).with_context(|| {
                format!("install micromamba, or set {variable} to a conda prefix that holds {package}")
            })?;
        }
        ensure!(vendors.exists(), "{variable} must name a prefix with {}", vendors.display());
        Ok(Runtime::with_vendors(&vendors).with("POCL_CACHE_DIR", peers.join("cache")))
    }
}

/// The environment that makes the system's OpenCL loader find one runtime and no other.
#[derive(Clone, Debug, Default)]
pub struct Runtime {
    variables: Vec<(&'static str, OsString)>,
    worker: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct Job {
    repeat: Repeat,
    outcomes: PathBuf,
    cases: Vec<Case>,
}

impl Runtime {
    pub fn with_vendors(vendors: &Path) -> Self {
        Self::default().with("OCL_ICD_VENDORS", vendors)
    }

    pub fn with(mut self, variable: &'static str, value: impl AsRef<OsStr>) -> Self {
        self.variables.push((variable, value.as_ref().to_owned()));
        self
    }

    /// Names a program that calls [`serve_if_worker`], where the running one does not.
    pub fn with_worker(self, program: &Path) -> Self {
        Self { worker: Some(program.to_owned()), ..self }
    }

    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_remove("OCL_ICD_FILENAMES").envs(self.variables.iter().cloned());
        command
    }

    /// Gives each case a new outcome.
    pub fn run(&self, mut cases: &[Case], repeat: Repeat, outcomes: &Outcomes) -> Result<()> {
        cases.iter().try_for_each(|case| outcomes.remove(case))?;
        let worker = self.worker.clone().map_or_else(env::current_exe, Ok)?;
        let job_file = outcomes.folder().join("job");
        let log = File::create(outcomes.log())?;
        while !cases.is_empty() {
            let job = Job { repeat, outcomes: outcomes.folder().to_owned(), cases: cases.to_vec() };
            fs::write(&job_file, toml::to_string(&job)?)?;
            let mut command = self.command(&worker);
            command.env(JOB_VARIABLE, &job_file).stdout(log.try_clone()?).stderr(log.try_clone()?);
            let status = command.status().with_context(|| format!("cannot start {}", worker.display()))?;
            let Some(lost) = cases.iter().position(|case| !outcomes.has(case)) else { break };
            let reason = match status.signal() {
                Some(libc::SIGALRM) => format!("no result in {SECONDS_FOR_A_CASE} s"),
                _ => format!("crashed ({status})"),
            };
            outcomes.put(&cases[lost], &Err(reason))?;
            cases = &cases[lost + 1..];
        }
        Ok(())
    }
}

/// Call first in `main`: in a process that [`Runtime::run`] started, does the job and exits.
pub fn serve_if_worker() -> Result<()> {
    let Some(job_file) = env::var_os(JOB_VARIABLE) else { return Ok(()) };
    let job: Job = toml::from_str(&fs::read_to_string(job_file)?)?;
    // A waiting thread may run kernels itself, so it gets no more stack than an application's might have.
    let serving = thread::Builder::new().stack_size(2 << 20).spawn(move || serve(&job))?;
    serving.join().ok().context("the worker panicked")??;
    process::exit(0)
}

fn serve(job: &Job) -> Result<()> {
    let outcomes = Outcomes::in_folder(&job.outcomes)?;
    host::set_deadline(SECONDS_FOR_A_CASE);
    let mut session = Session::open();
    for case in &job.cases {
        host::set_deadline(SECONDS_FOR_A_CASE + job.repeat.seconds as u32);
        let outcome = match &mut session {
            Ok(session) => session.measure(case, job.repeat).map_err(|error| format!("{error:#}")),
            Err(error) => Err(format!("{error:#}")),
        };
        outcomes.put(case, &outcome)?;
    }
    Ok(())
}

/// Runs a command for its standard output. A failure carries its standard error.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot start {program}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    // A bake works round such a fault, which no test may.
    let is_sound = output.status.success() && !errors.contains("the vectoriser has a fault");
    ensure!(is_sound, "{}\n({program}: {})", errors.trim(), output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
