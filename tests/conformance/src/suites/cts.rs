//! The Khronos CTS, from the folder in which it was built.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clbake_harness::output_of;

use super::{Suite, Test};
use crate::verdict::Judge;

/// A suite's folder, its program, and the arguments to put before a test's name.
const SUITES: [(&str, &str, &[&str]); 27] = [
    ("api", "test_api", &[]),
    ("atomics", "test_atomics", &[]),
    ("basic", "test_basic", &[]),
    ("buffers", "test_buffers", &[]),
    ("commonfns", "test_commonfns", &[]),
    ("compiler", "test_compiler", &[]),
    ("computeinfo", "test_computeinfo", &[]),
    ("contractions", "test_contractions", &[]),
    ("conversions", "test_conversions", &["-w"]),
    ("events", "test_events", &[]),
    ("geometrics", "test_geometrics", &[]),
    ("half", "test_half", &["-w"]),
    ("images/clCopyImage", "test_cl_copy_images", &[]),
    ("images/clFillImage", "test_cl_fill_images", &[]),
    ("images/clGetInfo", "test_cl_get_info", &[]),
    ("images/clReadWriteImage", "test_cl_read_write_images", &[]),
    ("images/kernel_image_methods", "test_kernel_image_methods", &[]),
    ("images/kernel_read_write", "test_image_streams", &[]),
    ("images/samplerlessReads", "test_samplerless_reads", &[]),
    ("integer_ops", "test_integer_ops", &[]),
    ("math_brute_force", "test_bruteforce", &["-w"]),
    ("mem_host_flags", "test_mem_host_flags", &[]),
    ("printf", "test_printf", &[]),
    ("profiling", "test_profiling", &[]),
    ("relationals", "test_relationals", &[]),
    ("select", "test_select", &["-w"]),
    ("vectors", "test_vectors", &[]),
];

/// A name is a suite's folder, or the folder above several.
pub fn suites(build: &Path, names: &[&str]) -> Result<Vec<Suite>> {
    let is_named = |folder: &str, name: &str| Path::new(folder).starts_with(name);
    for name in names {
        let known = SUITES.map(|(folder, ..)| folder);
        ensure!(
            known.iter().any(|folder| is_named(folder, name)),
            "unknown CTS suite `{name}`: name one of {}",
            known.join(", ")
        );
    }
    SUITES
        .into_iter()
        .filter(|(folder, ..)| names.is_empty() || names.iter().any(|name| is_named(folder, name)))
        .map(|(folder, program, arguments)| suite(build, folder, program, arguments))
        .collect()
}

fn suite(build: &Path, name: &str, program: &str, arguments: &[&str]) -> Result<Suite> {
    let folder = build.join("test_conformance").join(name);
    let program = folder.join(program);
    let listed = output_of(Command::new(&program).arg("--list"))
        .context("--cts must name the CMake build folder of an OpenCL-CTS whose programs take --list")?;
    let test = |test_name: &str| Test {
        // Some read headers from beside the program.
        folder: Some(folder.clone()),
        ..Test::new(test_name, &program, arguments.iter().chain([&test_name]), Judge::Cts)
    };
    let tests = if name == "conversions" {
        conversions().iter().map(|name| test(name)).collect()
    } else {
        listed.lines().filter_map(|line| line.strip_prefix('\t')).map(test).collect()
    };
    Ok(Suite { explains_skips: false, ..Suite::new(&format!("cts-{}", name.replace('/', "-")), tests) })
}

/// That suite lists one test, but takes names such as `char_sat_rte_float`. `half` needs `cl_khr_fp16`.
fn conversions() -> Vec<String> {
    const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
    let types = || INTEGERS.into_iter().chain(["float", "double"]);
    let results = types().map(String::from).chain(INTEGERS.map(|integer| format!("{integer}_sat")));
    let rounded =
        results.flat_map(|to| ["", "_rte", "_rtp", "_rtn", "_rtz"].map(|mode| format!("{to}{mode}")));
    rounded.flat_map(|to| types().map(move |from| format!("{to}_{from}"))).collect()
}
