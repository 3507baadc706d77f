//! Builds the runtime for a target. The build script uses this file too.

use std::env;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clbake_format::digest::Hasher;

use crate::tools;

const MANIFEST: &str = include_str!("staticlib.toml");
const RUNTIME_MANIFEST: &str = include_str!("runtime.toml");
const FORMAT_MANIFEST: &str = include_str!("format.toml");
const LOCK_FILE: &str = include_str!("pinned.lock");
const API: [&str; 2] = ["cl[A-Z]*", "clbake_*"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// For the archive.
    Static,
    /// With the ICD's dispatch table, which would keep every function alive in an archive.
    Icd,
    /// The driver of `clbake record`.
    Record,
}

impl Flavour {
    pub fn feature(self) -> &'static str {
        match self {
            Self::Static => "export",
            Self::Icd => "icd",
            Self::Record => "record",
        }
    }
}

#[derive(Default)]
pub struct Runtime {
    /// One relocatable object whose only globals are the API.
    pub object: Vec<u8>,
    /// The version of the compiler that built it.
    pub rustc: String,
}

/// Builds the runtime for a Rust target, or takes it from under `cache`.
pub fn build(target: &str, flavour: Flavour, cache: &Path) -> Result<Runtime> {
    let version = tools::run(rust_tool("RUSTC", "rustc").arg("-vV"))
        .with_context(|| format!("the runtime for {target} is built with Rust, from https://rustup.rs"))?;
    let files = workspace_files();
    let mut key = Hasher::new("runtime");
    key.field(&version).field(target).field(flavour.feature());
    key.field(include_str!("cargo.rs")).field(include_str!("../tools.rs"));
    for (path, text) in &files {
        key.field(path).field(text);
    }

    let folder = std::path::absolute(cache.join("runtime"))?;
    fs_err::create_dir_all(&folder)?;
    let cached = folder.join(format!("{}.o", key.finish()));
    // Whoever comes second waits for the first one's result.
    let lock = fs_err::File::create(cached.with_extension("lock"))?;
    lock.file().lock()?;
    if !cached.exists() {
        let workspace = tempfile::tempdir_in(&folder)?;
        for (path, text) in &files {
            let path = workspace.path().join(path);
            fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
            fs_err::write(path, text)?;
        }
        let finished = workspace.path().join("runtime.o");
        fs_err::write(&finished, compile(workspace.path(), target, flavour, &version)?)?;
        fs_err::rename(finished, &cached)?;
    }
    let rustc = version.lines().next().unwrap_or_default().trim_start_matches("rustc ").to_owned();
    Ok(Runtime { object: fs_err::read(cached)?, rustc })
}

fn workspace_files() -> Vec<(String, String)> {
    let manifests = [
        ("Cargo.toml", MANIFEST),
        ("Cargo.lock", LOCK_FILE),
        ("runtime/Cargo.toml", RUNTIME_MANIFEST),
        ("format/Cargo.toml", FORMAT_MANIFEST),
    ];
    let version = env!("CARGO_PKG_VERSION");
    let manifests = manifests.map(|(path, text)| (path.to_owned(), text.replace("CLBAKE_VERSION", version)));
    let crates = [("runtime", clbake_runtime::sources::FILES), ("format", clbake_format::FILES)];
    let sources = crates.into_iter().flat_map(|(folder, files)| {
        files.iter().map(move |(path, text)| (format!("{folder}/{path}"), (*text).to_owned()))
    });
    sources.chain(manifests).collect()
}

fn compile(workspace: &Path, target: &str, flavour: Flavour, version: &str) -> Result<Vec<u8>> {
    let sysroot = tools::run(rust_tool("RUSTC", "rustc").args(["--print", "sysroot"]))?;
    let rustlib = Path::new(sysroot.trim_end()).join("lib/rustlib");
    ensure!(
        rustlib.join(target).exists(),
        "Rust's library for {target} is not installed\n  help: run `rustup target add {target}`"
    );
    let cargo = || {
        let mut cargo = rust_tool("CARGO", "cargo");
        cargo.current_dir(workspace);
        cargo
    };

    let query = ["metadata", "--locked", "--format-version=1", "--filter-platform", target];
    let metadata: serde_json::Value = serde_json::from_str(&tools::run(cargo().args(query))?)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let mut remapped: Vec<_> = packages
        .filter(|package| !package["source"].is_null())
        .filter_map(|package| {
            let folder = Path::new(package["manifest_path"].as_str()?).parent()?;
            Some(format!("--remap-path-prefix={}={}", folder.display(), package["name"].as_str()?))
        })
        .collect();
    // Where rust-src is installed, rustc names the standard library's files by their place on this machine.
    let commit = version.lines().find_map(|line| line.strip_prefix("commit-hash: ")).unwrap_or_default();
    remapped.push(format!("--remap-path-prefix={}=/rustc/{commit}", rustlib.join("src/rust").display()));

    let mut build = cargo();
    build.args([
        "build",
        "--locked",
        "--quiet",
        "--profile=runtime",
        "--target-dir=target",
        "--target",
        target,
    ]);
    build.args(["--features", flavour.feature()]).env("CARGO_ENCODED_RUSTFLAGS", remapped.join("\x1f"));
    tools::run(&mut build)?;

    let library = format!("target/{target}/runtime/libclbake_staticlib.a");
    let roots = API.map(|pattern| format!("--undefined-glob={pattern}"));
    tools::merge_objects(workspace, &[&roots[0], &roots[1], &library], &API)
}

/// Cargo or rustc, without the caller's flags, profiles and wrappers.
fn rust_tool(variable: &str, name: &str) -> Command {
    let mut command = Command::new(env::var_os(variable).unwrap_or_else(|| OsString::from(name)));
    let cleared =
        ["CARGO_BUILD_", "CARGO_PROFILE_", "CARGO_TARGET_", "CARGO_INCREMENTAL", "RUSTC_", "RUSTFLAGS"];
    for (name, _) in env::vars_os() {
        if cleared.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    // Empty values override Cargo's configuration files too.
    command.env("RUSTC_WRAPPER", "").env("RUSTC_WORKSPACE_WRAPPER", "").env("CARGO_ENCODED_RUSTFLAGS", "");
    command.env("CARGO_BUILD_BUILD_DIR", "target").env("CARGO_INCREMENTAL", "0");
    command
}
