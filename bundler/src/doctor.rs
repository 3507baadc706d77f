//! `clbake doctor`: checks what clbake needs on this machine, and prints the cure for what is missing.

use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::builder::Build;
use crate::cache::Cache;
use crate::files;
use crate::target::{HOST, TARGETS, Triple};
use crate::{link, output, runtime, spirv, tools};

const LLVM_TOOLS: [&str; 4] = ["clang", "ld.lld", "llvm-objcopy", "llvm-nm"];
/// Each program, what needs it, and its Debian package.
const FPGA_TOOLS: [(&str, &str, &str); 7] = [
    ("verilator", "`clbake sim`", "verilator"),
    ("g++", "`clbake sim`", "g++"),
    ("make", "`clbake sim`", "make"),
    ("python3", "fetching the overlay's core", "python3-pip"),
    ("yosys", "making a bitstream", "yosys"),
    ("nextpnr-ecp5", "making a bitstream for an ECP5", "nextpnr-ecp5"),
    ("openFPGALoader", "loading a bitstream over USB", "openfpgaloader"),
];

#[derive(clap::Args)]
pub struct Doctor {
    /// Fail unless this triple can be baked for [default: clbake's own]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

#[derive(Default)]
struct Findings {
    text: String,
    has_failed: bool,
}

impl Findings {
    fn heading(&mut self, title: &str) {
        self.text += &format!("{}{title}\n", if self.text.is_empty() { "" } else { "\n" });
    }

    fn add(&mut self, name: &str, is_needed: bool, found: Result<String>) {
        self.has_failed |= is_needed && found.is_err();
        let (mark, detail) = match found {
            Ok(detail) => ("ok", detail),
            Err(error) => (if is_needed { "FAILED" } else { "absent" }, format!("{error:#}")),
        };
        self.text += &format!("  {mark:7}{name:32}{}\n", detail.replace('\n', "\n       "));
    }
}

impl Doctor {
    /// The report, and the exit status.
    pub fn run(&self) -> Result<(String, ExitCode)> {
        let wanted = Triple::parse(self.target.as_deref().unwrap_or(HOST))?;
        let mut findings = Findings::default();
        findings.heading("For every bake");
        findings.add("LLVM", true, Ok(clbake_compiler::llvm_version()));
        LLVM_TOOLS.into_iter().for_each(|name| findings.add(name, true, llvm_tool(name)));
        findings.add("cache", true, Cache::open(None).map(|cache| cache.describe()));
        if !findings.has_failed {
            findings.add("a trial bake", true, trial_bake());
        }

        findings.heading("Runtimes");
        for name in TARGETS {
            findings.add(
                name,
                name == wanted.as_str(),
                runtime::origin(&Triple::parse(name)?).map(str::to_owned),
            );
        }

        findings.heading("For some jobs");
        findings.add("Khronos headers", false, output::khronos_headers().map(shown));
        findings.add("SPIR-V reader", false, spirv::translator().map(shown));
        if !wanted.is_bare_metal() {
            findings.add("C compiler", false, c_compiler(&wanted));
        }

        findings.heading("For FPGAs");
        findings.add("the overlay's firmware", false, runtime::overlay_firmware_origin().map(str::to_owned));
        for (name, purpose, package) in FPGA_TOOLS {
            let cure = format!("needed for {purpose}\n  help: on Debian, `apt-get install {package}`");
            findings.add(name, false, tools::on_path(name).map(shown).context(cure));
        }
        Ok((findings.text, ExitCode::from(u8::from(findings.has_failed))))
    }
}

fn shown(path: PathBuf) -> String {
    path.display().to_string()
}

fn llvm_tool(name: &str) -> Result<String> {
    let path = tools::llvm(name)?;
    let answer = tools::run(Command::new(&path).arg("--version"))?;
    ensure!(
        answer.contains(" 22."),
        "{} is not of LLVM 22\n  help: set LLVM_SYS_221_PREFIX to where LLVM 22 is installed",
        path.display()
    );
    Ok(shown(path))
}

fn trial_bake() -> Result<String> {
    let scratch = files::scratch()?;
    let source = scratch.path().join("trial.cl");
    fs_err::write(&source, "kernel void trial(global float *p) { p[get_global_id(0)] *= 2; }")?;
    Build::new().file(source).bake(None, &scratch.path().join("out"))?;
    Ok(format!("for {HOST}"))
}

fn c_compiler(target: &Triple) -> Result<String> {
    let scratch = files::scratch()?;
    let found = link::c_compiler(target, scratch.path()).and_then(|mut compiler| {
        tools::run(compiler.arg("--version")).map(|_| compiler.get_program().display().to_string())
    });
    found.ok().with_context(|| {
        format!(
            "needed for --icd and for drivers\n  help: install gcc for {}, or name one in CC",
            target.as_str()
        )
    })
}
