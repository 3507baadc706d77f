//! Runs clang and LLVM's tools on one unit, through a cache keyed by content.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::{env, fs};

use crate::unit::Unit;
use crate::{Result, SOURCES};

const LLVM_PREFIX: &str = "LLVM_SYS_221_PREFIX";

/// The denormal mode is left open, so that no comparison becomes a test of bits before it is known.
const CLANG_OPTIONS: &str = "-x cl -cl-std=CL3.0 -O2 -Xclang -disable-llvm-passes -emit-llvm -c -I . \
    -Wall -Werror -Wno-unused-function -Wno-bitwise-conditional-parentheses \
    -fno-ident -fomit-frame-pointer -fno-convergent-functions -fno-strict-aliasing -fwrapv \
    -Xclang -fdenormal-fp-math=dynamic \
    -cl-fp32-correctly-rounded-divide-sqrt -Xclang -no-enable-noundef-analysis -Xclang -disable-lifetime-markers \
    -Xclang -cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+cl_khr_fp16,+__opencl_c_int64,+__opencl_c_images,\
    +cl_khr_3d_image_writes,+__opencl_c_3d_image_writes,+cl_khr_byte_addressable_store,\
    +cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+__opencl_c_read_write_images,\
    +__opencl_c_atomic_order_acq_rel,\
    +__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_scope_device,+__opencl_c_atomic_scope_all_devices \
    -o - -";

const OPT_OPTIONS: &str = "-passes=function(lower-expect,sroa,simplifycfg),always-inline,globaldce,\
    function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg),strip-dead-prototypes";

/// Turns every conditional expression into a select, unless it is marked as rare.
const FLATTEN_OPTIONS: &str =
    "-two-entry-phi-node-folding-threshold=1000 -phi-node-folding-threshold=1000 -max-speculation-depth=100";

pub struct Module {
    pub bitcode: Vec<u8>,
    /// Its definitions, one a line.
    pub symbols: String,
    pub pointer_bits: Option<u32>,
}

pub struct Toolchain {
    clang: PathBuf,
    opt: PathBuf,
    nm: PathBuf,
    version: Vec<u8>,
    cache: PathBuf,
}

impl Toolchain {
    pub fn find(cache: PathBuf) -> Result<Self> {
        println!("cargo::rerun-if-env-changed={LLVM_PREFIX}");
        fs::create_dir_all(&cache)?;
        let clang = find_tool("clang")?;
        let version = run(&clang, "--version", &[])?;
        Ok(Self { clang, opt: find_tool("opt")?, nm: find_tool("llvm-nm")?, version, cache })
    }

    pub fn compile(&self, unit: &Unit) -> Result<Module> {
        let target = if unit.pointer_bits == Some(32) { "spir" } else { "spir64" };
        let clang_options = format!("--target={target} {CLANG_OPTIONS}");
        let opt_options = format!("{OPT_OPTIONS} {}", if unit.keeps_branches { "" } else { FLATTEN_OPTIONS });
        let mut key = DefaultHasher::new();
        (&self.version, &clang_options, &opt_options, &unit.dependencies).hash(&mut key);
        let entry = self.cache.join(format!("{}-{:016x}", unit.name, key.finish()));

        let bitcode = cached(&entry.with_extension("bc"), || {
            let raw = run(&self.clang, &clang_options, unit.text.as_bytes())?;
            run(&self.opt, &opt_options, &raw)
        })?;
        let symbols = cached(&entry.with_extension("txt"), || {
            run(&self.nm, "--defined-only --extern-only --just-symbol-name -", &bitcode)
        })?;
        Ok(Module { bitcode, symbols: String::from_utf8(symbols)?, pointer_bits: unit.pointer_bits })
    }
}

fn cached(path: &Path, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    if let Ok(bytes) = fs::read(path) {
        return Ok(bytes);
    }
    let bytes = make()?;
    let partial = path.with_added_extension(process::id().to_string());
    fs::write(&partial, &bytes)?;
    fs::rename(partial, path)?;
    Ok(bytes)
}

/// An unsuffixed tool may be of another LLVM, so it counts only under the prefix.
fn find_tool(name: &str) -> Result<PathBuf> {
    let versioned = format!("{name}-22");
    let prefix = env::var_os(LLVM_PREFIX).map(|prefix| Path::new(&prefix).join("bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    let in_prefix = prefix.iter().flat_map(|bin| [bin.join(&versioned), bin.join(name)]);
    let on_path = env::split_paths(&path).map(|folder| folder.join(&versioned));
    in_prefix.chain(on_path).find(|tool| tool.is_file()).ok_or_else(|| {
        format!("{versioned} was not found: install clang-22 and llvm-22-dev, or set {LLVM_PREFIX}").into()
    })
}

/// Each of these tools reads all of its input before it writes, so the pipes cannot deadlock.
fn run(tool: &Path, options: &str, input: &[u8]) -> Result<Vec<u8>> {
    let mut command = Command::new(tool);
    command.args(options.split_whitespace()).current_dir(SOURCES);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| format!("cannot run {}: {error}", tool.display()))?;
    child.stdin.take().ok_or("no pipe to the tool")?.write_all(input)?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Err(format!("{} failed:\n{}", tool.display(), String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(output.stdout)
}
