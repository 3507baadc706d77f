//! OpenCL 3.0's optional features, and SPIR-V.

use clbake_e2e::{Run, Sandbox, assert_contains};

use crate::compile;

const STANDARD: &str = "--options=-cl-std=CL3.0";

fn passes_on_each_isa(program: &str, kernels: &str) {
    let sandbox = Sandbox::new();
    sandbox.write("kernels.cl", kernels).bake(&["kernels.cl", STANDARD]);
    compile(&sandbox, program, &["out/libkernels.a"]);
    for level in ["baseline", "v3", "v4"] {
        sandbox.command("./app").env("CLBAKE_MAX_ISA", level).succeeds();
    }
}

#[test]
fn groups() {
    passes_on_each_isa("groups.c", include_str!("groups.cl"));
}

#[test]
fn pointers() {
    passes_on_each_isa("pointers.c", include_str!("pointers.cl"));
}

#[test]
fn small_types() {
    passes_on_each_isa("small_types.c", include_str!("small_types.cl"));
}

fn with_module(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let flags = "--target=spirv64 -fintegrated-objemitter -cl-std=CL3.0 -O1 -c kernels.cl -o kernels.spv";
    sandbox.write("kernels.cl", source).command("clang-22").args(flags.split(' ')).succeeds();
    sandbox
}

#[test]
fn clangs_spirv_gives_the_results_of_its_source() {
    for (program, source, options) in [
        ("groups.c", include_str!("groups.cl"), STANDARD),
        ("pointers.c", include_str!("pointers.cl"), STANDARD),
        ("images.c", include_str!("images.cl"), "--options="),
        ("printf.c", include_str!("printf.cl"), "--options="),
    ] {
        let sandbox = with_module(source);
        sandbox.bake(&["kernels.spv", options, "--device=x86-64-v1"]);
        compile(&sandbox, program, &["out/libkernels.a"]);
        sandbox.command("./app").succeeds();
    }
}

#[test]
fn specialisation_constants_are_baked_from_a_manifest_or_a_recording() {
    let sandbox = Sandbox::new();
    sandbox.write("kernels.spvasm", include_str!("constants.spvasm"));
    sandbox
        .command("spirv-as")
        .args(["--target-env", "spv1.2", "kernels.spvasm", "-o", "kernels.spv"])
        .succeeds();
    let manifest =
        |constants: &str| format!("[[program]]\nsource = 'kernels.spv'\nconstants = {{ {constants} }}");
    sandbox.write("clbake.toml", manifest("1 = [true, false], 2 = [5, -7]")).bake(&[]);
    compile(&sandbox, "constants.c", &["out/libkernels.a"]);
    sandbox.command("./app").succeeds();

    compile(&sandbox, "constants.c", &["-lOpenCL"]);
    sandbox.clbake(&["record", "-o", "recorded", "--", "./app", "each_value_is_a_program"]).succeeds();
    sandbox.bake(&["--recording", "recorded"]);
    compile(&sandbox, "constants.c", &["out/libkernels.a"]);
    sandbox.command("./app").succeeds();

    for (constants, complaint) in [("3 = 1", "no specialisation constant `3`"), ("2 = 4294967296", "32 bits")]
    {
        sandbox
            .write("clbake.toml", manifest(constants))
            .clbake(&["build", "-o", "out"])
            .fails_saying(&[complaint]);
    }
}

#[test]
fn a_module_that_cannot_be_baked_is_explained() {
    let sandbox = with_module("kernel void k(global int *p) { *p = 1; }");
    let module = sandbox.read("kernels.spv");
    let fails = |arguments: &[&str], words: &[&str]| {
        sandbox.clbake(&["build", "-o", "out"]).args(arguments).fails_saying(words)
    };
    sandbox.write("cut.spv", &module[..module.len() - 6]);
    fails(&["cut.spv"], &["cut.spv", "not a whole"]);
    fails(&["kernels.spv", "--target=armv7-unknown-linux-gnueabihf"], &["32-bit addresses", "spirv32"]);
    sandbox.write("odd.spv", [&module[..], &[0xf0, 0xff, 1, 0]].concat());
    fails(&["odd.spv"], &["odd.spv", "translator cannot read"]);
}

#[test]
fn cxx_for_opencl_has_templates_and_constructors() {
    let source = "struct Counter { int next; Counter(int first) : next(first * 2) {} int take() { return next++; } };
        template <typename T> T twice(T x) { return x + x; }
        Counter counter(10);
        kernel void k(global int *out) { Counter own(*out); auto both = [&] { return own.take() + counter.take(); };
            *out = twice(both()); }";
    let host = "#define OPTIONS \"-cl-std=CLC++\"\n#include \"check.h\"
        CASE(runs) { int out = 3; cl_kernel k = new_kernel(\"k\"); ARG(k, 0, wrap(&out, 4));
            OK(launch(queue, k, 1)); OK(launch(queue, k, 1)); OK(clFinish(queue)); EQUAL(2 * (104 + 21), out);
            EQUAL(1, INFO(size_t, clGetProgramInfo, built_program(), CL_PROGRAM_NUM_KERNELS)); }";
    let sandbox = Sandbox::new();
    sandbox.write("kernels.cl", source).write("host.c", host).write("check.h", include_str!("check.h"));
    sandbox.bake(&["kernels.cl", "--options=-cl-std=CLC++"]);
    sandbox.cc(&["host.c", "out/libkernels.a"]);
    sandbox.command("./app").succeeds();
}

#[test]
fn a_device_has_only_the_features_that_its_file_declares() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.toml", "name = 'plain'\nbase = 'x86-64-v1'\noptional = []");
    sandbox.write("k.cl", "global int n; kernel void k(global int *p) { *p = n++; }");
    let bake = |standard| {
        sandbox.clbake(&["build", "-o", "out", "k.cl", "--device=plain.toml", standard]).exits_with(1)
    };
    assert_contains(&bake(STANDARD).stderr, &["constant address space"]);
    assert_contains(&bake("--options=-cl-std=CL2.0").stderr, &["`n` is a program-scope variable"]);
}
