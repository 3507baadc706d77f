//! `clbake check-device`: bakes the self-test in `self-test/` for a device, and runs it.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use crate::bake::Job;
use crate::builder::check_fit;
use crate::cache::Cache;
use crate::device::Device;
use crate::files;
use crate::jobs::Jobs;
use crate::program::{Origin, Program, Source};
use crate::target::{HOST, Triple};
use crate::{link, tools};

macro_rules! files {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../self-test/", $name)))),*] };
}
const KERNELS: &[(&str, &str)] =
    files!("launch.cl" "ids.cl" "arguments.cl" "barriers.cl" "atomics.cl" "maths.cl" "printing.cl");
const HOST_FILES: &[(&str, &str)] = files!("self-test.h" "main.c" "driver.c" "kernels.c");

#[derive(clap::Args)]
pub struct CheckDevice {
    #[arg(value_name = "NAME|FILE.toml")]
    device: String,
    /// Only build the test, as this executable, to run where the device is
    #[arg(short, long = "output", value_name = "FILE")]
    out: Option<PathBuf>,
    /// The triple that the test runs on [default: clbake's own]
    #[arg(long, value_name = "TRIPLE", requires = "out")]
    target: Option<String>,
    /// How long one step may take
    #[arg(long, value_name = "N", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Where compiled programs are kept [default: $XDG_CACHE_HOME/clbake]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

impl CheckDevice {
    pub fn run(&self) -> Result<ExitCode> {
        let target = Triple::parse(self.target.as_deref().unwrap_or(HOST))?;
        ensure!(!target.is_bare_metal(), "the test needs Linux\n  help: give a --target with `linux` in it");
        let mut device = Device::load(&self.device, Path::new(""), &mut Vec::new())?;
        ensure!(
            device.description.has_compiler(),
            "`{}` has no compiler, and so cannot run the test's kernels",
            device.name()
        );
        check_fit(&device, &target)?;
        let cache = Cache::open(self.cache_dir.as_deref())?;
        device.equip(&cache)?;
        // Not in the temporary folder, from which code may not be allowed to run.
        let scratch = files::scratch_in(cache.folder())?;
        let executable = self.build(&device, &target, &cache, scratch.path())?;
        if let Some(out) = &self.out {
            files::write_whole(&Path::new(".").join(out), &fs_err::read(&executable)?)?;
            fs_err::set_permissions(out, fs_err::metadata(&executable)?.permissions())?;
            return Ok(ExitCode::SUCCESS);
        }
        let status = Command::new(executable).status().context("cannot run the test")?;
        Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn build(&self, device: &Device, target: &Triple, cache: &Cache, folder: &Path) -> Result<PathBuf> {
        let mut programs = Vec::new();
        let mut sources = String::new();
        for (name, text) in KERNELS {
            let bytes: String = text.bytes().map(|byte| format!("{byte},")).collect();
            writeln!(sources, "static const char {}[] = {{{bytes}0}};", name.replace('.', "_"))?;
            let source = Source::standalone(text.as_bytes());
            // As for a miss, one that does not compile fails only when its turn comes.
            let origin = Origin::Recorded { file: name.into(), built: None };
            programs.push(Program {
                name: (*name).into(),
                origin,
                ..Program::listed(Arc::new(source), String::new())?
            });
        }
        let job = Job {
            name: "check",
            target,
            devices: std::slice::from_ref(device),
            code_section: None,
            settings: Default::default(),
            cache,
            jobs: Jobs::new(None, false),
        };
        let report = job.bake(&programs, Vec::new(), None, false, folder)?;

        if self.out.is_some() {
            report.warnings.iter().for_each(|warning| eprintln!("{warning}"));
        }

        for (name, text) in HOST_FILES.iter().copied().chain([("sources.h", &*sources)]) {
            fs_err::write(folder.join(name), text)?;
        }
        let mut compiler = link::c_compiler(target, folder)?;
        compiler.current_dir(folder).args(["-Iinclude", "-o", "check", "main.c", "kernels.c"]);
        compiler.arg(format!("-DSTEP_SECONDS={}", self.seconds));
        if let Some(driver) = &device.driver {
            // The test stands between the runtime and the driver.
            let symbol = driver.symbol();
            compiler.args([format!("-DSPY=__wrap_{symbol}"), format!("-DDRIVER=__real_{symbol}")]);
            compiler.args([&format!("-Wl,--wrap={symbol}"), "driver.c"]);
        }
        compiler.arg("libcheck.a").args(report.libraries).args(["-lm", "-pthread"]);
        tools::run(&mut compiler).context(
            "cannot link the test; it needs a C compiler, the Khronos headers, and a driver with `sources`",
        )?;
        Ok(folder.join("check"))
    }
}
