//! Building and running C firmware with the Makefile and the boards of `examples/firmware`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Run, Sandbox, clbake_path, repository};

/// The boards that stand for the two bare-metal targets.
pub const BOARDS: [&str; 2] = ["cortex-m4f", "rv32"];

pub fn examples() -> PathBuf {
    repository().join("examples/firmware")
}

/// A command that is ended if it hangs, as firmware may.
pub fn with_time_limit(sandbox: &Sandbox, program: &str) -> Command {
    let mut command = sandbox.command("timeout");
    command.args(["1200", program]);
    command
}

/// `make` for the folder with a `main.c` and a `clbake.toml`. It leaves `image.elf` and `image.bin`
/// in the sandbox's folder `board`.
pub fn make(sandbox: &Sandbox, example: impl AsRef<Path>, board: &str) -> Command {
    let mut make = with_time_limit(sandbox, "make");
    make.args(["--silent", "--no-print-directory", "-C"]).arg(examples()).env_remove("MAKEFLAGS");
    make.arg(format!("EXAMPLE={}", example.as_ref().display())).arg(format!("BOARD={board}"));
    make.arg(format!("OUT={}", sandbox.path(board).display()));
    make.arg(format!("CLBAKE={}", clbake_path().display()));
    make
}

/// Builds and runs it, and returns what it printed.
#[track_caller]
pub fn run(sandbox: &Sandbox, example: impl AsRef<Path>, board: &str) -> String {
    make(sandbox, example, board).arg(sandbox.path(board).join("image.bin")).arg("run").succeeds().stdout
}

/// The value on the line that starts with `label` and a colon.
#[track_caller]
pub fn value<'a>(output: &'a str, label: &str) -> &'a str {
    let found = output.lines().find_map(|line| line.strip_prefix(label)?.strip_prefix(": "));
    found.unwrap_or_else(|| panic!("no `{label}` in:\n{output}"))
}

#[track_caller]
pub fn number(output: &str, label: &str) -> u64 {
    u64::from_str_radix(value(output, label).trim_start_matches("0x"), 16).unwrap()
}

/// A sandbox with its own copy of the examples, an empty cache, and another `CARGO_HOME`.
pub struct CleanRoom(pub Sandbox);

impl CleanRoom {
    pub fn with_examples() -> Self {
        let sandbox = Sandbox::new();
        // This keeps out the cache of runtimes that other tests share.
        sandbox.write(".cache/empty", "").write("cargo-home/empty", "");
        let mut copy = sandbox.command("sh");
        copy.args([
            "-c",
            "mkdir examples; tar -cC \"$0\" --exclude=build --exclude=target . | tar -xC examples",
        ]);
        copy.arg(examples()).succeeds();
        let home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let home = home.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cargo"));
        // The same downloads under other paths, which is what could leak into an image.
        for name in ["config.toml", "registry"].into_iter().filter(|name| home.join(name).exists()) {
            std::os::unix::fs::symlink(home.join(name), sandbox.path("cargo-home").join(name)).unwrap();
        }
        Self(sandbox)
    }

    /// `make` in a folder of the copy.
    pub fn make(&self, folder: &str) -> Command {
        let mut make = with_time_limit(&self.0, "make");
        make.args(["--silent", "--no-print-directory"]).current_dir(self.0.path("examples").join(folder));
        make.env("CARGO_HOME", self.0.path("cargo-home"));
        for name in ["MAKEFLAGS", "CARGO_TARGET_DIR"] {
            make.env_remove(name);
        }
        make
    }

    pub fn sha256(&self, path: &str) -> String {
        self.0.command("sha256sum").arg(format!("examples/{path}")).succeeds().stdout
    }
}
