//! Other Linux targets, under QEMU, and what a bundle costs.

mod budgets;
mod processors;
mod refusals;

use std::process::Command;

use clbake_e2e::{Run, Sandbox, repository};
use clbake_harness::Board;

fn in_repository(path: &str) -> String {
    repository().join(path).to_str().unwrap().to_owned()
}

/// Builds `app` from a C file of the repository and the archive in `out`.
#[track_caller]
fn link(sandbox: &Sandbox, compiler: &str, source: &str, options: &[&str]) {
    sandbox.cc_with(compiler, &[&["-O1", &in_repository(source), "out/libkernels.a"], options].concat());
}

fn emulate(sandbox: &Sandbox, board: Board) -> Command {
    let mut qemu = sandbox.command(board.qemu);
    qemu.args(board.qemu_arguments()).arg("./app");
    qemu
}

#[track_caller]
fn bake_for(sandbox: &Sandbox, board: Board, arguments: &[&str]) {
    sandbox.clbake(&["build", "-o", "out"]).args(board.arguments()).args(arguments).succeeds();
}
