//! Small C programs, for what a program that loads OpenCL at run time cannot measure.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clbake_harness::{Case, output_of};

pub fn file(name: &str) -> PathBuf {
    Path::new(crate::CRATE).join("probes").join(name)
}

/// The probes' program, to bake.
pub fn program(options: String) -> Case {
    Case { source: file("add.cl"), options, ..Case::default() }
}

pub fn compile(name: &str, flags: &[impl AsRef<OsStr>], executable: PathBuf) -> Result<PathBuf> {
    let mut cc = Command::new("cc");
    output_of(cc.args(["-O2", "-Wall", "-Wextra"]).arg(file(name)).args(flags).arg("-o").arg(&executable))?;
    Ok(executable)
}
