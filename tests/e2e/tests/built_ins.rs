//! Bakes the suites in `tests/built-ins` and runs them, on an ISA with FMA and on one without.
//!
//! With `CLBAKE_BUILT_INS=all`, each runs at every vector width on both, with many more inputs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use clbake_e2e::{Run, Sandbox, repository};

const FUSED: &str = "x86-64-v3";
const PLAIN: &str = "x86-64-v1";
const FLUSH: &str = "-cl-denorms-are-zero";
const ALL_WIDTHS: &[u32] = &[1, 2, 3, 4, 8, 16];

static HOST: LazyLock<PathBuf> = LazyLock::new(|| {
    let host = Path::new(env!("CARGO_TARGET_TMPDIR")).join("built-ins-host");
    let files =
        fs::read_dir(repository().join("tests/built-ins")).unwrap().map(|entry| entry.unwrap().path());
    Command::new("cc")
        .args(["-O1", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", "-o"])
        .arg(&host)
        .args(files.filter(|file| file.extension().is_some_and(|extension| extension == "c")))
        .args(["-lOpenCL", "-lm"])
        .succeeds();
    host
});

fn run(suite: &str, options: &str, device: &str, width: u32, stride: u32, samples: u32) {
    let sandbox = Sandbox::new();
    let host = || {
        let mut host = sandbox.command(&*HOST);
        host.args([suite, &width.to_string(), &stride.to_string()])
            .env("OCL_ICD_VENDORS", sandbox.path("out/vendors"));
        host
    };
    sandbox.write("suite.cl", host().succeeds().stdout).bake(&[
        "suite.cl",
        "--device",
        device,
        "--icd",
        "--options",
        options,
    ]);
    for line in host().args([&samples.to_string(), options]).succeeds().stdout.lines() {
        println!("{device}\t{width}\t{line}");
    }
}

/// Runs the `quick` choices of device, width and stride, or else every one of `widths` on both devices.
fn check_with(suite: &str, options: &str, widths: &[u32], quick: &[(&str, u32, u32)]) {
    if env::var_os("CLBAKE_BUILT_INS").is_some_and(|choice| choice == "all") {
        for &width in widths {
            let samples = if width == 1 && suite == "math" { 300_000 } else { 20_000 };
            [FUSED, PLAIN].iter().for_each(|device| run(suite, options, device, width, 1, samples));
        }
    } else {
        quick.iter().for_each(|&(device, width, stride)| run(suite, options, device, width, stride, 10_000));
    }
}

fn check(suite: &str, widths: &[u32], quick: &[(&str, u32, u32)]) {
    check_with(suite, "", widths, quick);
}

#[test]
fn real_functions_are_within_their_limits() {
    check("math", ALL_WIDTHS, &[(FUSED, 1, 1), (PLAIN, 1, 1), (FUSED, 8, 5)]);
}

#[test]
fn flushed_denormals_act_as_zeros_and_spoil_no_other_result() {
    check_with("math", FLUSH, &[1, 4], &[(FUSED, 1, 1)]);
    // This stride reaches `vload_half`, and `vstore_half_rtp` of a double.
    check_with("conversion", FLUSH, &[1, 4], &[(PLAIN, 1, 9)]);
}

#[test]
fn integer_functions_are_exact() {
    check("integer", ALL_WIDTHS, &[(FUSED, 1, 1), (PLAIN, 3, 2)]);
}

#[test]
fn conversions_round_and_saturate_as_named() {
    check("conversion", ALL_WIDTHS, &[(PLAIN, 1, 1), (FUSED, 3, 7)]);
}

#[test]
fn geometric_functions_neither_overflow_nor_underflow() {
    check("geometry", &ALL_WIDTHS[..4], &[(PLAIN, 1, 1), (FUSED, 3, 1), (PLAIN, 4, 1)]);
}

#[test]
fn atomics_copies_and_shuffles_match_their_models() {
    check("memory", ALL_WIDTHS, &[(PLAIN, 3, 1), (FUSED, 4, 1)]);
}

#[test]
fn images_match_the_specification_in_every_format_and_mode() {
    check("image", &[1], &[(FUSED, 1, 1)]);
}

#[test]
fn the_additions_of_opencl_c_3_work() {
    check_with("version3", "-cl-std=CL3.0", &[1], &[(FUSED, 1, 1)]);
}
