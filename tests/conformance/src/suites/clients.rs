//! The suites that come as packages.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clbake_harness::output_of;

use super::{Suite, Test};
use crate::verdict::Judge;

const CURE: &str = "`make conformance` installs it";

pub fn tools() -> Suite {
    let tool = |name, wanted: &[&str], unwanted: &[&str]| {
        let [wanted, unwanted] =
            [wanted, unwanted].map(|words| words.iter().map(|&word| word.into()).collect());
        Test::new(name, name, [""; 0], Judge::Words { wanted, unwanted })
    };
    let tests = vec![
        // It builds a kernel to learn the preferred multiple.
        tool("clinfo", &["Preferred work group size multiple (kernel)"], &[": error "]),
        tool(
            "clpeak",
            &["float16", "double16", "int16", "Kernel launch latency"],
            &["Tests skipped", "Build Log"],
        ),
    ];
    Suite { replays_warm: true, ..Suite::new("tools", tests) }
}

pub fn piglit() -> Result<Suite> {
    let mut list = Command::new("piglit");
    // It prints programs relative to the current folder, and a command's words joined by spaces.
    list.current_dir("/").args(["print-cmd", "cl", "--format", "{name}\t{command}"]);
    let test = |line: &str| {
        let (name, command) = line.split_once('\t')?;
        let mut words = command.split(' ');
        Some(Test::new(name, Path::new("/").join(words.next()?), words, Judge::Piglit))
    };
    let listed = output_of(&mut list).context(CURE)?;
    let tests = listed.lines().map(test).collect::<Option<_>>().context("piglit's list is unreadable")?;
    // Debian's package lacks the header that one test includes.
    let files = [("tests/cl/program/build/include_test.h".into(), "#define BUILD_OPT 1\n".into())].into();
    Ok(Suite { files, ..Suite::new("piglit", tests) })
}

/// A test here is a file, since Python is slow to start. Its cases are counted one by one.
pub fn pyopencl(environment: &Path) -> Result<Suite> {
    let test = |(name, file): (String, PathBuf)| {
        let pytest = ["-m", "pytest", "-v", "-rN", "--tb=short", "--color=no", "-p", "no:cacheprovider"];
        let arguments = pytest.into_iter().map(String::from).chain([file.display().to_string()]);
        Test::new(&name, environment.join("bin/python"), arguments, Judge::Pytest)
    };
    let tests = files_starting(&environment.join("test"), "test_")?.into_iter().map(test).collect();
    // Generated source follows the order of Python's sets.
    let variables = [("PYTHONHASHSEED".into(), "0".into())].into();
    Ok(Suite { variables, replays_warm: true, ..Suite::new("pyopencl", tests) })
}

pub fn clblast() -> Result<Suite> {
    let test =
        |(name, file): (String, PathBuf)| Test::new(&format!("x{name}"), file, [""; 0], Judge::Clblast);
    let tests = files_starting(Path::new("/usr/bin"), "clblast_test_x")?.into_iter().map(test).collect();
    Ok(Suite { replays_warm: true, ..Suite::new("clblast", tests) })
}

/// The files whose names start with `prefix`, each with the rest of its stem.
fn files_starting(folder: &Path, prefix: &str) -> Result<Vec<(String, PathBuf)>> {
    let named = |path: PathBuf| Some((path.file_stem()?.to_str()?.strip_prefix(prefix)?.to_owned(), path));
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let files: Vec<_> = entries.filter_map(|entry| named(entry.path())).collect();
    ensure!(!files.is_empty(), "there is no {prefix}* in {}; {CURE}", folder.display());
    Ok(files)
}
