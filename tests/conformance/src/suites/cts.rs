//! The Khronos CTS, from the folder in which it was built.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clbake_harness::output_of;

use super::{Suite, Test};
use crate::verdict::Judge;

/// A suite's folder, its program, and the arguments to put before a test's name.
const SUITES: [(&str, &str, &[&str]); 36] = [
    ("SVM", "test_svm", &[]),
    ("api", "test_api", &[]),
    ("atomics", "test_atomics", &[]),
    ("basic", "test_basic", &[]),
    ("buffers", "test_buffers", &[]),
    ("c11_atomics", "test_c11_atomics", &[]),
    ("commonfns", "test_commonfns", &[]),
    ("compiler", "test_compiler", &[]),
    ("computeinfo", "test_computeinfo", &[]),
    ("contractions", "test_contractions", &[]),
    ("conversions", "test_conversions", &["-w"]),
    ("events", "test_events", &[]),
    // The parts of two suites that are about `half`. The options switch the other types off.
    ("fp16/conversions", "test_conversions", &["-w"]),
    ("fp16/math_brute_force", "test_bruteforce", &["-w", "-f", "-d", "-r"]),
    ("generic_address_space", "test_generic_address_space", &[]),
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
    // It drops its first argument.
    ("non_uniform_work_group", "test_non_uniform_work_group", &["unread"]),
    ("printf", "test_printf", &[]),
    ("profiling", "test_profiling", &[]),
    ("relationals", "test_relationals", &[]),
    ("select", "test_select", &["-w"]),
    ("spirv_new", "test_spirv_new", &[]),
    ("subgroups", "test_subgroups", &[]),
    ("vectors", "test_vectors", &[]),
    ("workgroups", "test_workgroups", &[]),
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
    let folder = build.join("test_conformance").join(name.trim_start_matches("fp16/"));
    let program = folder.join(program);
    let listed = output_of(Command::new(&program).arg("--list"))
        .context("--cts must name the CMake build folder of an OpenCL-CTS whose programs take --list")?;
    let test = |test_name: &str| Test {
        // Some read headers from beside the program.
        folder: Some(folder.clone()),
        ..Test::new(test_name, &program, arguments.iter().copied().chain(test_name.split(':')), Judge::Cts)
    };
    let listed = listed.lines().filter_map(|line| line.strip_prefix('\t'));
    let names: Vec<String> = match name {
        "conversions" => conversions(),
        "fp16/conversions" => conversions().into_iter().filter(|name| name.contains("half")).collect(),
        "images/kernel_read_write" | "images/samplerlessReads" => listed.flat_map(by_format).collect(),
        _ => listed.map(String::from).collect(),
    };
    let tests = names.iter().map(|name| test(name)).collect();
    Ok(Suite { explains_skips: false, ..Suite::new(&format!("cts-{}", name.replace('/', "-")), tests) })
}

/// That suite lists one test, but takes names such as `char_sat_rte_float`.
fn conversions() -> Vec<String> {
    const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
    let types = || INTEGERS.into_iter().chain(["half", "float", "double"]);
    let results = types().map(String::from).chain(INTEGERS.map(|integer| format!("{integer}_sat")));
    let rounded =
        results.flat_map(|to| ["", "_rte", "_rtp", "_rtn", "_rtz"].map(|mode| format!("{to}{mode}")));
    rounded.flat_map(|to| types().map(move |from| format!("{to}_{from}"))).collect()
}

/// A test of a type of image takes minutes, so it is cut into ones such as `2D:CL_RG:CL_FLOAT`.
fn by_format(test: &str) -> Vec<String> {
    const BYTES: &str = "UNORM_INT8 SNORM_INT8 SIGNED_INT8 UNSIGNED_INT8";
    const WIDE_REALS: &str = "UNORM_INT16 SNORM_INT16 HALF_FLOAT FLOAT";
    const WIDE_INTEGERS: &str = "SIGNED_INT16 UNSIGNED_INT16 SIGNED_INT32 UNSIGNED_INT32";
    const FORMATS: [(&str, &[&str]); 3] = [
        ("R A RG RA RGBA", &[BYTES, WIDE_REALS, WIDE_INTEGERS]),
        ("BGRA ARGB", &[BYTES]),
        ("INTENSITY LUMINANCE", &["UNORM_INT8 SNORM_INT8", WIDE_REALS]),
    ];
    if !["1D", "1Darray", "1Dbuffer", "2D", "2Darray", "3D"].contains(&test) {
        return vec![test.to_owned()];
    }
    let mut names = Vec::new();
    for (orders, types) in FORMATS {
        for order in orders.split(' ') {
            let types = types.iter().flat_map(|types| types.split(' '));
            names.extend(types.map(|channel| format!("{test}:CL_{order}:CL_{channel}")));
        }
    }
    names
}
