//! Record, bake, replay; and the same tests on PoCL.

mod board;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use clbake_harness::{Baker, Board, Peer, Runtime, output_of};

use crate::known::Known;
use crate::phase::{Phase, Verdicts, remove_folder};
use crate::suites::Suite;
use crate::verdict::{Verdict, single};

#[derive(clap::Args)]
pub struct Pipeline {
    /// The command under test [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    clbake: Option<PathBuf>,
    /// Record and bake for this device [default: the generic CPU, with all its instruction sets]
    #[arg(long)]
    device: Option<String>,
    /// Run under QEMU for aarch64, armv7 or riscv64
    #[arg(long, value_parser = board::parse_board, requires_all = ["root", "no_peer"])]
    pub board: Option<Board>,
    /// The suite's programs for that board, as scripts/foreign-piglit.sh unpacks them
    #[arg(long, value_name = "DIR", requires = "board")]
    root: Option<PathBuf>,
    /// Stop a test after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
    timeout: u64,
    /// Start no more of a suite's tests under the recorder, or on PoCL, after this long
    #[arg(long, value_name = "SECONDS")]
    budget: Option<u64>,
    /// Bake without the recorded local sizes, which reuses the recorder's code and halves the time
    #[arg(long)]
    no_local_sizes: bool,
    /// More arguments for `clbake build`
    #[arg(last = true)]
    build: Vec<String>,
}

impl Pipeline {
    pub fn run_peer(&self, suite: &Suite, folder: &Path) -> Result<Verdicts> {
        if suite.tests.is_empty() {
            return Ok(Verdicts::new());
        }
        let pocl = Peer::Pocl.runtime(Path::new("build"))?;
        let phase = Phase { seconds_in_all: self.budget, ..self.phase(suite, folder, "pocl") };
        remove_folder(&phase.client_cache)?;
        phase.run(|runner| pocl.command(runner))
    }

    /// Gives each case's worst verdict on replay, or the recorder's if its source varies.
    pub fn run(&self, suite: &Suite, known: &Known, folder: &Path) -> Result<Verdicts> {
        if suite.tests.is_empty() {
            return Ok(Verdicts::new());
        }
        if let Some((board, root)) = self.board.zip(self.root.as_ref()) {
            return self.run_on(board, root, suite, folder);
        }
        let (recording, out) = (folder.join("recorded"), folder.join("out"));
        let baker = Baker::new(self.clbake.as_deref())?;
        let clbake = |action: &str, output: &Path| {
            let mut command = Command::new(baker.path());
            command.arg(action).args(self.device.iter().flat_map(|device| ["--device", device]));
            command.arg("--cache-dir").arg(folder.with_file_name("cache")).arg("-o").arg(output);
            command
        };

        let record = Phase { seconds_in_all: self.budget, ..self.phase(suite, folder, "record") };
        remove_folder(&recording)?;
        remove_folder(&record.client_cache)?;
        let mut verdicts = record.run(|runner| {
            let mut command = clbake("record", &recording);
            command.arg("--").arg(runner);
            command
        })?;
        if self.no_local_sizes {
            remove_folder(&recording.join("local-sizes"))?;
        }
        let mut build = clbake("build", &out);
        if fs::read_dir(recording.join("programs"))?.next().is_some() {
            build.arg("--recording").arg(&recording);
        } else {
            build.arg(write_idle_program(folder)?);
        }
        output_of(build.arg("--icd").args(&self.build))?;

        // Each replay has a folder of its own, and the second has the cache that the first left.
        let is_recorded =
            |test: &str| verdicts.get(test).is_some_and(|cases| *cases != single(Verdict::Timeout));
        let replayed = suite.filtered(|test| is_recorded(test) && !known.varies(suite, test));
        let bundle = Runtime::with_vendors(&out.join("vendors"));
        let cold = self.phase(&replayed, folder, "replay");
        remove_folder(&cold.client_cache)?;
        verdicts.extend(cold.run(|runner| bundle.command(runner))?);
        if suite.replays_warm {
            let warm = Phase { folder: folder.join("warm"), ..cold };
            for (test, cases) in warm.run(|runner| bundle.command(runner))? {
                let worst = verdicts.entry(test).or_default();
                for (case, verdict) in cases {
                    worst.entry(case).and_modify(|cold| *cold = verdict.max(*cold)).or_insert(verdict);
                }
            }
        }
        Ok(verdicts)
    }

    fn phase(&self, suite: &Suite, folder: &Path, name: &str) -> Phase {
        Phase {
            suite: suite.clone(),
            folder: folder.join(name),
            client_cache: folder.join(name).join("client-cache"),
            seconds_for_a_test: self.timeout,
            seconds_in_all: None,
        }
    }
}

/// Tests that build nothing still need a platform.
fn write_idle_program(folder: &Path) -> Result<PathBuf> {
    let idle = folder.join("idle.cl");
    fs::write(&idle, "kernel void idle(void) {}\n")?;
    Ok(idle)
}
