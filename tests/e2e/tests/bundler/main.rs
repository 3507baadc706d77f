//! The `clbake` command, as its users meet it.

mod bad_input;
mod build_systems;
mod examples;
mod faults;
mod headers;
mod installed;
mod limits;
mod lookup;
mod outputs;
mod rebuilds;
mod recording;
mod samples;
mod verify;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clbake_e2e::{Run, Sandbox};

/// `host.c` prints `3 * N` after running it.
const KERNEL: &str = "kernel void k(global int *p) {\n    p[get_global_id(0)] = get_global_id(0) * N;\n}\n";

/// A sandbox with `k.cl`, `host.c`, and `with_header.cl`, which takes `N` from `n.h`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", KERNEL).write("host.c", include_str!("host.c"));
    sandbox.write("with_header.cl", format!("#include \"n.h\"\n{KERNEL}"));
    sandbox
}

/// Bakes, and links `./app` to the archive.
#[track_caller]
fn bake_and_link(sandbox: &Sandbox, arguments: &[&str]) {
    sandbox.bake(arguments);
    sandbox.cc(&["host.c", "out/libkernels.a"]);
}

#[track_caller]
fn app(sandbox: &Sandbox, actions: &[&str]) -> String {
    sandbox.command("./app").args(actions).succeeds().stdout
}

/// Every file under `folder`, by its path from there.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = PathBuf::from(entry.file_name());
        if entry.path().is_dir() {
            files.extend(tree(&entry.path()).into_iter().map(|(path, bytes)| (name.join(path), bytes)));
        } else {
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}
