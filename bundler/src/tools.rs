//! Finds and runs LLVM's programs.

use std::env;
use std::ffi::OsStr;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::{Context, Result, ensure};

const PREFIX_VARIABLE: &str = "LLVM_SYS_221_PREFIX";

/// The path of LLVM 22's program of this name.
pub fn llvm(name: &str) -> Result<PathBuf> {
    let prefixes = [env::var_os(PREFIX_VARIABLE), option_env!("LLVM_SYS_221_PREFIX").map(Into::into)];
    // Without a suffix, a program is known to be of this version only inside LLVM's own prefix.
    let suffixed = format!("{name}-22");
    let in_prefix = prefixes.into_iter().flatten().flat_map(|prefix| {
        let folder = Path::new(&prefix).join("bin");
        [folder.join(&suffixed), folder.join(name)]
    });
    let debian = Path::new("/usr/lib/llvm-22/bin").join(name);
    let found = in_prefix.chain(on_path(&suffixed)).chain([debian]).find(|path| path.is_file());
    let found = found.with_context(|| {
        format!(
            "cannot find {suffixed}\n  help: on Debian, `apt-get install clang-22 llvm-22 lld-22`; \
             elsewhere, set {PREFIX_VARIABLE} to where LLVM 22 is installed"
        )
    })?;
    Ok(std::path::absolute(found)?)
}

/// An absolute path stands for itself.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let folders = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&folders).map(|folder| folder.join(name)).find(|path| is_executable(path))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
}

/// What changes when a program is replaced, for the key of what it has said.
pub fn identity(program: &Path) -> Result<(String, u64, u64, i64, i64)> {
    let file = fs_err::metadata(program)?;
    Ok((program.to_string_lossy().into_owned(), file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

/// Runs a command to its end, whatever its exit status.
pub fn output(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| format!("cannot run {}", command.get_program().display()))
}

/// Runs a command that must succeed, and gives its standard output.
pub fn run(command: &mut Command) -> Result<String> {
    let Output { status, stdout, stderr } = output(command)?;
    let stderr = String::from_utf8_lossy(&stderr);
    ensure!(
        status.success(),
        "{} failed ({status}):\n{}",
        command.get_program().display(),
        stderr.trim_end()
    );
    Ok(String::from_utf8_lossy(&stdout).into_owned())
}

/// Merges the objects that `inputs` name, in `folder`, into one whose only globals match `globals`.
/// Of the debug sections, those that match `kept` stay.
pub fn merge_objects(
    folder: &Path,
    inputs: &[impl AsRef<OsStr>],
    globals: &[&str],
    kept: &[&str],
) -> Result<Vec<u8>> {
    let mut link = Command::new(llvm("ld.lld")?);
    run(link.current_dir(folder).args(["-r", "--force-group-allocation", "-o", "merged.o"]).args(inputs))?;
    let mut localise = Command::new(llvm("llvm-objcopy")?);
    localise.current_dir(folder).args(["--wildcard", "--strip-debug"]);
    localise.args(kept.iter().map(|pattern| format!("--keep-section={pattern}")));
    localise.args([".llvmbc", ".llvmcmd", ".llvm_addrsig", ".comment"].map(|name| format!("-R{name}")));
    // Nothing unwinds, and Arm's tables for it would make the application need libgcc_s.
    localise.args(["-R.ARM.exidx*", "-R.ARM.extab*", "--strip-symbol=__aeabi_unwind_cpp_pr?"]);
    localise.args(globals.iter().map(|pattern| format!("--keep-global-symbol={pattern}")));
    run(localise.arg("merged.o"))?;
    Ok(fs_err::read(folder.join("merged.o"))?)
}
