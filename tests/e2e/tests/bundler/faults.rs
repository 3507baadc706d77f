//! Bakes that are killed, run out of disk, meet a damaged cache, or meet each other.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clbake_e2e::{Run, Sandbox, clbake_path, shared_cache};

use crate::{KERNEL, sandbox, tree};

type Tree = BTreeMap<PathBuf, Vec<u8>>;

const OLD: [&str; 5] = ["old.cl", "--device", "x86-64-v1", "--cache-dir", "cache"];
const NEW: [&str; 5] = ["new.cl", "--device", "x86-64-v1", "--cache-dir", "cache"];

/// Strikes a bake at its first use of these system calls, then at its second, and so on to its last.
fn strike_each(calls: &str, fault: &str, from_cold: bool) {
    let sandbox = sandbox();
    sandbox.write("old.cl", KERNEL.replace('N', "1")).write("new.cl", KERNEL.replace('N', "2"));
    let bake = |arguments: &[&str]| {
        sandbox.bake(arguments);
        tree(&sandbox.path("out"))
    };
    let (new, old) = (bake(&NEW), bake(&OLD));
    sandbox.command("cp").args(["-a", "out", "old"]).succeeds();
    for strikes in 1.. {
        if from_cold {
            fs::remove_dir_all(sandbox.path("cache")).unwrap();
        }
        let mut strace = sandbox.command("strace");
        let (trace, inject) = (format!("trace={calls}"), format!("inject={calls}:{fault}:when={strikes}"));
        strace.args(["-f", "-b", "execve", "-o", "trace", "-e", &trace, "-e", &inject]).arg(clbake_path());
        let finished =
            strace.args(["build", "-o", "out"]).args(NEW).env("TMPDIR", sandbox.path("")).finishes();
        let mut left = tree(&sandbox.path("out"));
        if finished.code == Some(0) {
            assert!(left == new && strikes > 1, "{calls} {strikes}");
            break;
        }
        if fault.contains("ENOSPC") {
            assert_eq!(finished.code, Some(1), "{finished:?}");
            // The message is a write too.
            assert!(finished.stderr.contains("No space left") || finished.stderr.is_empty(), "{finished:?}");
            assert!(left == old, "{calls} {strikes}");
        }
        left.retain(|path, _| !path.to_str().unwrap().starts_with('.'));
        assert_whole(&left, &old, &new);
        // Going back is the harder way on, as the files of the bake that was struck must go.
        let (arguments, expected) = if from_cold { (NEW, &new) } else { (OLD, &old) };
        assert!(bake(&arguments) == *expected, "{calls} {strikes}");
        sandbox.command("sh").args(["-c", "rm -r out && cp -a old out"]).succeeds();
    }
}

/// Each file is one bake's, and an archive is never newer than the rest, which make would not mend.
fn assert_whole(left: &Tree, old: &Tree, new: &Tree) {
    for (path, bytes) in left {
        assert!([old, new].iter().any(|bake| bake.get(path) == Some(bytes)), "{path:?} is torn");
    }
    let archive = Path::new("libkernels.a");
    let finished = if left[archive] == new[archive] { new } else { old };
    for (path, bytes) in finished.iter().filter(|(path, _)| !path.to_str().unwrap().starts_with('.')) {
        assert!(left.get(path).is_some_and(|found| found == bytes || finished == old), "{path:?}");
    }
}

#[test]
fn a_bake_that_is_killed_while_it_writes_its_output() {
    for calls in ["write", "/^rename", "/^unlink"] {
        strike_each(calls, "signal=KILL", false);
    }
}

#[test]
fn a_bake_that_is_killed_while_it_fills_the_cache() {
    strike_each("/^rename", "signal=KILL", true);
}

#[test]
fn a_bake_whose_disk_is_full() {
    strike_each("write", "error=ENOSPC", true);
}

#[test]
fn a_damaged_runtime_in_the_cache_is_never_used() {
    let sandbox = sandbox();
    let bake = ["build", "k.cl", "--options", "-DN=1", "--target", "thumbv7em-none-eabihf", "-o", "out"];
    let mut traced = sandbox.command("strace");
    traced.args(["-e", "trace=openat"]).arg(clbake_path()).args(bake).arg("--cache-dir").arg(shared_cache());
    let trace = traced.succeeds().stderr;
    let mut opened = trace.lines().filter_map(|line| line.split('"').nth(1));
    let cached = Path::new(opened.rfind(|path| path.ends_with(".runtime")).unwrap());
    let copy = format!("cache/runtime/{}", cached.file_name().unwrap().display());

    // A Cargo that fails shows, at no cost, whether clbake goes to build the runtime again.
    let bake_from = |bytes: &[u8]| {
        let mut command = sandbox.write(&copy, bytes).clbake(&bake);
        command.args(["--cache-dir", "cache"]).env("CARGO", "false");
        command
    };
    let mut bytes = fs::read(cached).unwrap();
    bake_from(&bytes).succeeds();
    bake_from(&bytes[..bytes.len() / 2]).fails_saying(&["false failed"]);
    bytes[5000] ^= 1;
    bake_from(&bytes).fails_saying(&["false failed"]);
}

#[test]
fn bakes_at_once_share_a_cache_and_an_output_folder() {
    let sandbox = sandbox();
    sandbox.write("clbake.toml", "devices = ['x86-64-v1']\n[[program]]\nsource = 'k.cl'\ndefines.N = [1, 2]");
    let bake = |out| sandbox.clbake(&["build", "--cache-dir", "cache", "-o", out]).spawn().unwrap();
    for mut child in ["a", "a", "b", "b"].map(bake) {
        assert!(child.wait().unwrap().success());
    }
    sandbox.bake(&[]);
    let without_depfile = |sandbox: &Sandbox, folder| {
        let mut files = tree(&sandbox.path(folder));
        files.remove(Path::new("kernels.d")).unwrap();
        files
    };
    let clean = without_depfile(&sandbox, "out");
    assert!(without_depfile(&sandbox, "a") == clean && without_depfile(&sandbox, "b") == clean);
}
