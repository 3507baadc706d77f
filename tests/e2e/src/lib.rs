//! Support for end-to-end tests. Anything that goes wrong panics, with all that the command printed.

pub mod firmware;

use std::env;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// The command under test: the one that `CLBAKE` names, or else this checkout's, brought up to date.
pub fn clbake_path() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        if let Some(path) = env::var_os("CLBAKE") {
            return std::path::absolute(path).unwrap();
        }
        let built =
            cargo().args(["build", "-p", "clbake", "--message-format=json-render-diagnostics"]).succeeds();
        let executable =
            |line| Some(serde_json::from_str::<serde_json::Value>(line).ok()?["executable"].as_str()?.into());
        built.stdout.lines().find_map(executable).expect("cargo built no executable")
    });
    &PATH
}

/// A cache folder that outlives the tests, so that each target's runtime is built once for all of them.
pub fn shared_cache() -> PathBuf {
    env::var_os("CLBAKE_RUNTIME_CACHE").map_or_else(|| repository().join("target/e2e"), PathBuf::from)
}

/// The device file of the one FPGA design that the quick tests simulate.
pub fn roomy_overlay() -> String {
    repository().join("tests/e2e/tests/fpga/roomy.toml").display().to_string()
}

/// Cargo in the checkout, without the variables of the test's own package, which would cause rebuilds.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    for (name, _) in
        env::vars().filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        cargo.env_remove(name);
    }
    cargo.current_dir(repository());
    cargo
}

/// What a command printed, and how it ended.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub trait Run {
    fn finishes(&mut self) -> Finished;

    /// Runs to exit status `code`.
    fn exits_with(&mut self, code: i32) -> Finished;

    #[track_caller]
    fn succeeds(&mut self) -> Finished {
        self.exits_with(0)
    }

    /// Runs to exit status 1, with each of `words` on standard error.
    #[track_caller]
    fn fails_saying(&mut self, words: &[&str]) -> Finished {
        let finished = self.exits_with(1);
        assert_contains(&finished.stderr, words);
        finished
    }
}

impl Run for Command {
    #[track_caller]
    fn finishes(&mut self) -> Finished {
        let Output { status, stdout, stderr } =
            self.output().unwrap_or_else(|error| panic!("{self:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Finished { code: status.code(), stdout: text(&stdout), stderr: text(&stderr) }
    }

    #[track_caller]
    fn exits_with(&mut self, expected: i32) -> Finished {
        let finished = self.finishes();
        let Finished { code, stdout, stderr } = &finished;
        assert!(*code == Some(expected), "{self:?} ended with {code:?}, not {expected}\n{stdout}\n{stderr}");
        finished
    }
}

#[track_caller]
pub fn assert_contains(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "`{word}` is not in:\n{text}");
    }
}

/// A temporary folder in which commands run, with a cache of its own.
pub struct Sandbox(tempfile::TempDir);

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("clbake-test").tempdir().unwrap())
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(relative)
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    #[track_caller]
    pub fn read(&self, relative: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(relative);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// A program on `PATH`, or at a path such as `./app`, to run in this folder.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let program = Path::new(program.as_ref());
        let mut command =
            Command::new(if program.starts_with(".") { self.path(program) } else { program.to_owned() });
        command.current_dir(self.0.path()).env("XDG_CACHE_HOME", self.path(".cache"));
        // The runtime and the FPGA's models are no test's subject, and take seconds to build.
        if !self.path(".cache").exists() {
            fs::create_dir_all(self.path(".cache/clbake")).unwrap();
            for part in ["runtime", "fpga"] {
                let shared = shared_cache().join(part);
                fs::create_dir_all(&shared).unwrap();
                std::os::unix::fs::symlink(shared, self.path(".cache/clbake").join(part)).unwrap();
            }
        }
        command
    }

    /// `clbake ARGUMENTS`.
    pub fn clbake(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(clbake_path());
        command.args(arguments);
        command
    }

    /// Runs `clbake build -o out ARGUMENTS`.
    #[track_caller]
    pub fn bake(&self, arguments: &[&str]) -> Finished {
        self.clbake(&["build", "-o", "out"]).args(arguments).succeeds()
    }

    /// Runs `cc -o app ARGUMENTS` with warnings denied. The arguments name sources and libraries,
    /// such as `out/libkernels.a` or `-lOpenCL`.
    #[track_caller]
    pub fn cc(&self, arguments: &[&str]) {
        self.cc_with("cc", arguments);
    }

    /// Likewise, with another compiler.
    #[track_caller]
    pub fn cc_with(&self, compiler: &str, arguments: &[&str]) {
        let flags = ["-Wall", "-Werror", "-Wno-deprecated-declarations", "-DCL_TARGET_OPENCL_VERSION=300"];
        self.command(compiler).args(flags).args(["-Iout/include", "-o", "app"]).args(arguments).succeeds();
    }

    /// What `clbake inspect --json` says of the bundles in a file.
    #[track_caller]
    pub fn inspect(&self, artifact: &str) -> serde_json::Value {
        let mut report: serde_json::Value =
            serde_json::from_str(&self.clbake(&["inspect", "--json", artifact]).succeeds().stdout).unwrap();
        report["bundles"].take()
    }
}
