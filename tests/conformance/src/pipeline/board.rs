//! A suite's programs for another processor, under QEMU.
//!
//! The recorder does not run there. Each round bakes what the rounds before it missed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clbake_harness::{Baker, Board, Runtime, output_of};

use super::{Pipeline, write_idle_program};
use crate::phase::{Verdicts, remove_folder};
use crate::suites::Suite;
use crate::verdict::Verdict;

/// A test often stops at its first miss, so it may need a round for each program that it builds.
const MOST_ROUNDS: usize = 30;

pub fn parse_board(name: &str) -> Result<Board> {
    Board::ALL.into_iter().find(|board| board.name == name).context("name aarch64, armv7 or riscv64")
}

impl Pipeline {
    /// `root` holds the board's files, as its own `/` would.
    pub(super) fn run_on(&self, board: Board, root: &Path, suite: &Suite, folder: &Path) -> Result<Verdicts> {
        let (baker, folder) = (Baker::new(self.clbake.as_deref())?, folder.join(board.name));
        remove_folder(&folder)?;
        fs::create_dir_all(&folder)?;
        let (idle, out) = (write_idle_program(&folder)?, folder.join("out"));
        let mut due = emulated(suite, board, &std::path::absolute(root)?)?;
        let (mut verdicts, mut misses) = (Verdicts::new(), Vec::<PathBuf>::new());
        for round in 0..MOST_ROUNDS {
            let mut build = Command::new(baker.path());
            build.arg("build").arg(&idle).args(board.arguments()).arg("--icd").arg("-o").arg(&out);
            build.args(misses.iter().flat_map(|folder| [Path::new("--recording"), folder]));
            output_of(build.args(&self.build).env("CC", board.compiler()))?;

            let phase = self.phase(&due, &folder, &format!("round-{round}"));
            // A 32-bit loader cannot list a folder under QEMU.
            let bundle = Runtime::with_vendors(&out.join("libkernels.so"));
            verdicts.extend(phase.run(|runner| bundle.command(runner))?);
            let left = fs::read_dir(&phase.folder)?.flatten().map(|entry| entry.path());
            misses.extend(left.filter(|path| path.extension().is_some_and(|kind| kind == "misses")));
            due = due.filtered(|test| verdicts[test].values().any(|&verdict| verdict == Verdict::Miss));
            if due.tests.is_empty() {
                break;
            }
        }
        let has_run =
            verdicts.values().flat_map(|cases| cases.values()).any(|&verdict| verdict != Verdict::Skip);
        ensure!(has_run, "every test skipped, as if there were no platform; see {}", folder.display());
        Ok(verdicts)
    }
}

/// Each test runs the board's twin of its program, on the same files.
fn emulated(suite: &Suite, board: Board, root: &Path) -> Result<Suite> {
    let (mut suite, root) = (suite.clone(), root.display().to_string());
    let own = format!("{}-linux-gnu", std::env::consts::ARCH);
    for test in &mut suite.tests {
        let program = root.clone()
            + &fs::canonicalize(&test.program)?.display().to_string().replace(&own, board.target);
        let qemu = ["-cpu", board.cpu, "-L", &root, &program].map(str::to_owned);
        test.arguments.splice(0..0, qemu);
        test.program = board.qemu.into();
    }
    Ok(suite)
}
