//! The runtime, tested through its C API.

mod debugging;
mod hardships;
mod optional;

use std::fs;

use clbake_e2e::{Run, Sandbox, assert_contains, repository};

const KERNELS: &str = include_str!("kernels.cl");
const EXTRA_OPTIONS: &str = "-cl-denorms-are-zero -cl-kernel-arg-info";

/// Bakes `kernels`, and builds one of the C files beside this one against `libraries`.
fn build(program: &str, kernels: &str, bake_options: &[&str], libraries: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    let entry = |options| format!("[[program]]\nsource = 'kernels.cl'\noptions = '{options}'\n");
    let extra = if program == "launches.c" { entry(EXTRA_OPTIONS) } else { String::new() };
    sandbox.write("kernels.cl", kernels).write("clbake.toml", entry("") + &extra).bake(bake_options);
    compile(&sandbox, program, libraries);
    sandbox
}

fn compile(sandbox: &Sandbox, program: &str, libraries: &[&str]) {
    let source = repository().join("tests/e2e/tests/runtime").join(program);
    sandbox.cc(&[&["-O1", source.to_str().unwrap()], libraries, &["-lm", "-pthread"]].concat());
}

fn passes(program: &str, kernels: &str) {
    build(program, kernels, &[], &["out/libkernels.a"]).command("./app").succeeds();
}

#[test]
fn objects() {
    passes("objects.c", KERNELS);
}

#[test]
fn buffers() {
    passes("buffers.c", KERNELS);
}

#[test]
fn launches() {
    passes("launches.c", KERNELS);
}

#[test]
fn images() {
    passes("images.c", include_str!("images.cl"));
}

#[test]
fn printf() {
    passes("printf.c", include_str!("printf.cl"));
}

#[test]
fn events_and_threads_on_all_cpus_and_on_one() {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.split_once("Cpus_allowed_list:").unwrap().1.trim_start();
    let first_cpu = allowed.split(|letter: char| !letter.is_ascii_digit()).next().unwrap();
    for program in ["events.c", "threads.c"] {
        let sandbox = build(program, KERNELS, &[], &["out/libkernels.a"]);
        sandbox.command("./app").succeeds();
        sandbox.command("taskset").args(["-c", first_cpu, "./app"]).succeeds();
    }
}

#[test]
fn allocation() {
    let wraps = "-Wl,--wrap=malloc,--wrap=calloc,--wrap=posix_memalign,--wrap=mmap,--wrap=pthread_create";
    build("allocation.c", KERNELS, &[], &["out/libkernels.a", wraps]).command("./app").succeeds();
}

#[test]
fn the_loader_reaches_the_driver_and_clinfo_finds_no_fault() {
    let sandbox = build("images.c", include_str!("images.cl"), &["--icd"], &["-lOpenCL"]);
    let through_loader = |program| {
        let mut command = sandbox.command(program);
        command.env("OCL_ICD_VENDORS", sandbox.path("out/vendors"));
        command
    };
    through_loader("./app").succeeds();
    let report = through_loader("clinfo").succeeds().stdout;
    assert_contains(&report, &["clbake", "OpenCL 3.0", "Success (1)"]);
    // clinfo builds a kernel of its own, which is not in the bundle.
    let faults = report.lines().filter(|line| line.contains("error") && line.contains('<'));
    assert_eq!(faults.filter(|line| !line.contains("getWGsizes")).collect::<Vec<_>>(), [""; 0]);
}
