//! The `clbake` command.

use std::ffi::OsString;
use std::io::{ErrorKind, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{ExitCode, ExitStatus};

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::builder::{Build, Platform};
use crate::check_device::CheckDevice;
use crate::depfile;
use crate::device::Device;
use crate::doctor::Doctor;
use crate::fpga::{Export, Simulate};
use crate::inspect::inspect;
use crate::install::{self, InstallFiles};
use crate::new_device::NewDevice;
use crate::recorder::{self, Answer};
use crate::verify::{self, Verify};

/// Compiles OpenCL kernels at build time into a static archive that needs no compiler on the target
#[derive(Parser)]
#[command(name = "clbake", version, long_about = None)]
enum Command {
    /// Bake programs and the runtime into an archive
    #[command(long_about = None)]
    Build {
        #[command(flatten)]
        build: Box<Build>,
        /// The bundle's name, as in libNAME.a [default: kernels]
        #[arg(long)]
        name: Option<String>,
        /// The output folder
        #[arg(short, long = "output", value_name = "OUT")]
        out: PathBuf,
        /// Also write a depfile for Ninja, CMake or Meson, and always renew the archive's date
        #[arg(long, value_name = "FILE")]
        depfile: Option<PathBuf>,
    },
    /// Run a command, and keep each program that it builds
    Record {
        #[command(flatten)]
        platform: Platform,
        /// The recording's folder. Programs are added to those that it holds
        #[arg(short, long = "output", value_name = "DIR")]
        out: PathBuf,
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    #[command(hide = true)]
    AnswerRecorder(Answer),
    /// Run a command against an FPGA design's RTL, and print its cycles
    Sim(Simulate),
    /// Write the FPGA overlay's RTL, to make a bitstream from
    Rtl(Export),
    /// Describe the bundles in an archive, executable or raw image
    Inspect {
        artifact: PathBuf,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Check that an artifact is intact and, given its inputs, that it was built from them
    #[command(long_about = None, mut_args(verify::hide_unused))]
    Verify(Verify),
    /// List the built-in devices
    Devices,
    /// Write a device file and a driver to start from
    NewDevice(NewDevice),
    /// Run a graded self-test on a device, and name the first thing that is wrong
    CheckDevice(CheckDevice),
    /// Check the tools and runtimes on this machine, and say how to get what is missing
    Doctor(Doctor),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
    /// Write the manual pages, the completions and the CMake package under a prefix
    InstallFiles(InstallFiles),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    crate::signals::expect_children();
    run(Command::parse()).unwrap_or_else(|error| {
        // The log may be on the disk that is full.
        _ = std::io::stderr().write_all(format!("error: {error:#}\n").as_bytes());
        ExitCode::FAILURE
    })
}

fn run(command: Command) -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    let text = match command {
        Command::Build { build, name, out, depfile } => {
            depfile.as_deref().map(depfile::check_writable).transpose()?;
            let report = build.bake(name.as_deref(), &out)?;
            if let Some(path) = depfile {
                depfile::write_portable(&path, &report.archive, &report.inputs)?;
            }
            report.warnings.iter().for_each(|warning| eprintln!("{warning}"));
            report.remarks.iter().flat_map(|line| [line, "\n"]).collect()
        }
        Command::Record { platform, out, command } => return recorder::record(&platform, &out, &command),
        Command::AnswerRecorder(answer) => return answer.run().map(|()| ExitCode::SUCCESS),
        Command::Sim(simulate) => return simulate.run(),
        Command::Rtl(export) => export.run()?,
        Command::Inspect { artifact, json } => inspect(&artifact, json)?,
        Command::NewDevice(device) => device.write()?,
        Command::CheckDevice(check) => return check.run(),
        Command::Verify(verify) => verify.run()?,
        Command::Doctor(doctor) => {
            let report;
            (report, status) = doctor.run()?;
            report
        }
        Command::Completions { shell } => install::completions(shell, Command::command()),
        Command::Man => install::manual(Command::command())?,
        Command::InstallFiles(files) => files.run(Command::command())?,
        Command::Devices => list_devices()?,
    };
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(status),
    }
}

/// A command's status as a shell would pass it on.
pub(crate) fn exit_code(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn list_devices() -> Result<String> {
    let line = |Device { description, .. }: &Device| {
        let (name, kind) = (&description.name, description.device_type.name());
        format!("{name:12}{kind:12}{:31}{}\n", description.triple, description.description)
    };
    Ok(Device::built_in()?.iter().map(line).collect())
}
