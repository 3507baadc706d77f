//! Builds the runtime for a target. The build script uses this file too.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, anyhow, ensure};
use clbake_format::Digest;
use clbake_format::digest::Hasher;

use crate::tools;

const MANIFEST: &str = include_str!("staticlib.toml");
const RUNTIME_MANIFEST: &str = include_str!("runtime.toml");
const FORMAT_MANIFEST: &str = include_str!("format.toml");
const LOCK_FILE: &str = include_str!("pinned.lock");
const API: [&str; 2] = ["cl[A-Z]*", "clbake_*"];
/// What LLVM calls where a processor has no instruction: Arm's run-time ABI, libgcc's arithmetic,
/// a few of libm's functions, and atomics; and what clbake's own passes call.
const SUPPORT_ROUTINES: [&str; 13] = [
    "__aeabi_*",
    "__*[sd]f[23]",
    "__*[sd]i[234]",
    "__fix*[sd]f[sd]i",
    "__float*[sd]i[sd]f",
    "fma",
    "fminf",
    "fmaxf",
    "sqrt",
    "sqrtf",
    "__atomic_*",
    "__sync_*",
    "__clbake_*",
];
/// Where the standard library's sources are, if not in the sysroot.
const SOURCES_VARIABLE: &str = "RUST_SRC_PATH";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    /// For the archive.
    Static,
    /// For an archive with devices that have drivers. Those below can run such devices too.
    Drivers,
    /// With the ICD's dispatch table, which would keep every function alive in an archive.
    Icd,
    /// The driver of `clbake record`.
    Record,
}

impl Flavour {
    pub fn feature(self) -> &'static str {
        match self {
            Self::Static => "export",
            Self::Drivers => "drivers",
            Self::Icd => "icd",
            Self::Record => "record",
        }
    }
}

#[derive(Default)]
pub struct Runtime {
    /// One relocatable object whose only globals are the API.
    pub object: Vec<u8>,
    /// An object with the routines that kernels may call, or nothing.
    pub support: Vec<u8>,
    /// The version of the compiler that built it.
    pub rustc: String,
}

/// Builds the runtime for a Rust target, or takes it from under `cache`.
pub fn build(target: &str, flavour: Flavour, cache: &Path) -> Result<Runtime> {
    build_workspace(target, &workspace_files(), flavour.feature(), cache)
}

/// Likewise for any files whose root package is `clbake-staticlib`, with a profile `runtime`.
pub fn build_workspace(
    target: &str,
    files: &[(String, String)],
    feature: &str,
    cache: &Path,
) -> Result<Runtime> {
    let toolchain = Toolchain::find(target)?;
    let mut key = Hasher::new("runtime");
    key.field(&toolchain.version).field(target).field([u8::from(toolchain.library.is_some())]);
    let folder = std::path::absolute(cache.join("runtime"))?;
    // It outlives a build, so that the standard library is compiled once for all flavours.
    let workspace = folder.join(format!("{target}-{:.16}", key.clone().finish()));
    key.field(feature).field(include_str!("cargo.rs")).field(include_str!("../tools.rs"));
    for (path, text) in files {
        key.field(path).field(text);
    }
    let cached = folder.join(format!("{}.runtime", key.finish()));
    let rustc = toolchain.version.lines().next().unwrap_or_default().trim_start_matches("rustc ");
    if let Some(runtime) = Runtime::read(&cached, rustc) {
        return Ok(runtime);
    }

    // Whoever comes second waits for the first one's result.
    fs_err::create_dir_all(&workspace)?;
    let lock = fs_err::File::create(workspace.join("lock"))?;
    lock.file().lock()?;
    if let Some(runtime) = Runtime::read(&cached, rustc) {
        return Ok(runtime);
    }
    // Cargo's files have no checksums, and what damaged the result may have damaged them.
    if cached.exists() && workspace.join("target").exists() {
        fs_err::remove_dir_all(workspace.join("target"))?;
    }
    for (path, text) in files {
        let path = workspace.join(path);
        fs_err::create_dir_all(path.parent().unwrap_or(&path))?;
        fs_err::write(path, text)?;
    }
    if std::io::IsTerminal::is_terminal(&std::io::stderr()) {
        eprintln!("clbake: compiling the runtime for {target} with Cargo, which is then cached");
    }
    let archive = toolchain.compile(&workspace, target, feature)?;
    let (object, support) =
        (extract(&workspace, &archive, &API)?, extract(&workspace, &archive, &SUPPORT_ROUTINES)?);
    let runtime = Runtime { object, support, rustc: rustc.to_owned() };
    fs_err::write(workspace.join("finished"), runtime.encode())?;
    fs_err::rename(workspace.join("finished"), cached)?;
    Ok(runtime)
}

impl Runtime {
    /// A digest of the rest, the first object's length, and both objects.
    fn encode(&self) -> Vec<u8> {
        let rest = [&(self.object.len() as u64).to_le_bytes()[..], &self.object, &self.support].concat();
        [&Digest::of(&rest).0[..], &rest].concat()
    }

    fn read(path: &Path, rustc: &str) -> Option<Self> {
        let bytes = std::fs::read(path).ok()?;
        let (_, rest) = bytes.split_first_chunk().filter(|(digest, rest)| Digest::of(rest).0 == **digest)?;
        let (length, objects) = rest.split_first_chunk()?;
        let (object, support) = objects.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        Some(Self { object: object.to_vec(), support: support.to_vec(), rustc: rustc.to_owned() })
    }
}

/// One object with the symbols of an archive that match `globals`, and only what those need.
fn extract(workspace: &Path, archive: &str, globals: &[&str]) -> Result<Vec<u8>> {
    let members = globals.iter().map(|pattern| format!("--undefined-glob={pattern}"));
    // Members have sections of the same name, which would otherwise be kept or dropped together.
    let inputs: Vec<_> = members.chain(["--unique", archive].map(str::to_owned)).collect();
    fs_err::write(workspace.join("whole.o"), tools::merge_objects(workspace, &inputs, globals, &[])?)?;
    // Patterns choose members, but only names keep sections.
    let mut list = Command::new(tools::llvm("llvm-nm")?);
    let names = tools::run(list.current_dir(workspace).args(["-gj", "--defined-only", "whole.o"]))?;
    let roots = names.lines().map(|name| format!("--undefined={name}"));
    let inputs: Vec<_> = roots.chain(["--unique", "--gc-sections", "whole.o"].map(str::to_owned)).collect();
    tools::merge_objects(workspace, &inputs, globals, &[])
}

/// The standard library's sources, or None where it is installed for the target.
fn library_sources(target: &str, rustlib: &Path) -> Result<Option<PathBuf>> {
    if rustlib.join(target).join("lib").exists() {
        return Ok(None);
    }
    let named = env::var_os(SOURCES_VARIABLE).filter(|path| !path.is_empty());
    let library = named.map_or_else(|| rustlib.join("src/rust/library"), PathBuf::from);
    ensure!(
        library.join("core/Cargo.toml").is_file(),
        "Rust's library for {target} is not installed, and its sources are not in {}\n  \
         help: run `rustup target add {target}`; without rustup, install this Rust version's rust-src \
         and set {SOURCES_VARIABLE} to its `library` folder",
        library.display()
    );
    Ok(Some(fs_err::canonicalize(library)?))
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

pub struct Toolchain {
    version: String,
    rustlib: PathBuf,
    /// The standard library's sources, where it must be built.
    pub library: Option<PathBuf>,
}

impl Toolchain {
    pub fn find(target: &str) -> Result<Self> {
        let version = tools::run(rust_tool("RUSTC", "rustc").arg("-vV")).map_err(|error| {
            anyhow!(
                "the runtime for {target} is built with Rust: {error:#}\n  \
                 help: install Rust from https://rustup.rs, or a release of clbake, which carries every runtime"
            )
        })?;
        let sysroot = tools::run(rust_tool("RUSTC", "rustc").args(["--print", "sysroot"]))?;
        let rustlib = Path::new(sysroot.trim_end()).join("lib/rustlib");
        Ok(Self { version, library: library_sources(target, &rustlib)?, rustlib })
    }

    /// Gives the static library's path within the workspace.
    fn compile(&self, workspace: &Path, target: &str, feature: &str) -> Result<String> {
        let mut build = cargo(workspace);
        build.args(["build", "--locked", "--quiet", "--profile=runtime", "--target-dir=target"]);
        build.args(["--target", target, "--features", feature]);
        if target.contains("-none-") {
            build.env("CARGO_PROFILE_RUNTIME_OPT_LEVEL", "z");
        }
        let (mut sources, mut flags) = (self.rustlib.join("src/rust/library"), Vec::new());
        if let Some(library) = &self.library {
            // Cargo hashes the library's path into its symbols, unless that path is in the sysroot,
            // which for the library's build scripts is the host's.
            sources = workspace.join("library");
            fs_err::create_dir_all(workspace.join("lib"))?;
            for (link, original) in [(&sources, library), (&workspace.join("lib/rustlib"), &self.rustlib)] {
                if link.is_symlink() {
                    fs_err::remove_file(link)?;
                }
                fs_err::os::unix::fs::symlink(original, link)?;
            }
            flags.push(format!("--sysroot={}", workspace.display()));
            build.args(["-Ztarget-applies-to-host", "-Zhost-config", "--config"]);
            build.arg(format!("host.rustflags={}", serde_json::json!(flags)));
            build.arg("-Zbuild-std=core,alloc").env("RUSTC_BOOTSTRAP", "1");
            // Cargo's one way to take them from outside the sysroot.
            build.env("__CARGO_TESTS_ONLY_SRC_ROOT", &sources);
        }
        let commit = self.version.lines().find_map(|line| line.strip_prefix("commit-hash: "));
        let mut names = dependency_folders(workspace, target)?;
        names.push((sources, format!("/rustc/{}/library", commit.unwrap_or_default())));
        let remap =
            |(folder, name): &(PathBuf, _)| format!("--remap-path-prefix={}={name}", folder.display());
        flags.extend(names.iter().map(remap));
        build.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        tools::run(&mut build).map_err(|error| {
            let cure = format!("if Cargo's files are damaged, delete {}", workspace.display());
            anyhow!("cannot build the runtime for {target}: {error:#}\n  help: {cure}")
        })?;
        Ok(format!("target/{target}/runtime/libclbake_staticlib.a"))
    }
}

/// Where each package from a registry is on this machine, and its name.
fn dependency_folders(workspace: &Path, target: &str) -> Result<Vec<(PathBuf, String)>> {
    let query = ["metadata", "--locked", "--format-version=1", "--filter-platform", target];
    let metadata: serde_json::Value = serde_json::from_str(&tools::run(cargo(workspace).args(query))?)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    let place = |package: &serde_json::Value| {
        let folder = Path::new(package["manifest_path"].as_str()?).parent()?;
        Some((folder.to_owned(), package["name"].as_str()?.to_owned()))
    };
    Ok(packages.filter(|package| !package["source"].is_null()).filter_map(place).collect())
}

fn cargo(workspace: &Path) -> Command {
    let mut cargo = rust_tool("CARGO", "cargo");
    cargo.current_dir(workspace);
    cargo
}

/// Cargo or rustc, without the caller's flags, profiles and wrappers.
fn rust_tool(variable: &str, name: &str) -> Command {
    let mut command = Command::new(env::var_os(variable).unwrap_or_else(|| OsString::from(name)));
    let cleared = [
        "CARGO_BUILD_",
        "CARGO_PROFILE_",
        "CARGO_TARGET_",
        "CARGO_INCREMENTAL",
        "RUSTC_",
        "RUSTFLAGS",
        "CARGO_UNSTABLE_",
    ];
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
