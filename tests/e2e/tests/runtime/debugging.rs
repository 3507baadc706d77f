//! `-g` and `--checked`.

use clbake_e2e::{Run, Sandbox, assert_contains, repository};

use crate::{KERNELS, build, compile};

const HEADER: &str = "\nint get(global int *p, int i) { return p[i]; }\n";

#[test]
fn a_failed_check_names_kernel_line_and_work_item() {
    let sandbox = Sandbox::new();
    sandbox.write("kernels.cl", include_str!("faulty.cl")).write("inc/get.h", HEADER);
    sandbox.bake(&["kernels.cl", "--checked", "--device=x86-64-v1"]);
    compile(&sandbox, "faulty.c", &["out/libkernels.a"]);
    let barrier = "waits at a barrier that not all of its group reach";
    let faults = [
        ("kernels.cl:8", "past_the_end", 63, "writes 4 bytes at offset 256 of `wide`, which has 256"),
        ("inc/get.h:2", "before_the_start", 5, "reads 4 bytes at offset -4 of `narrow`, which has 128"),
        ("kernels.cl:10", "chosen", 2, "writes 4 bytes at offset 128 of `narrow`, which has 128"),
        ("kernels.cl:11", "walked", 7, "writes 4 bytes at offset 128 of `narrow`, which has 128"),
        ("kernels.cl:12", "local_argument", 31, "writes 4 bytes at offset 64 of `shared`, which has 64"),
        ("kernels.cl:13", "local_array", 15, "reads 4 bytes at offset 64 of `tile`, which has 64"),
        (
            "kernels.cl:14",
            "private_array",
            9,
            "reads 4 bytes at offset 16 of a private variable, which has 16",
        ),
        ("kernels.cl:15", "constant_table", 1, "reads 4 bytes at offset 12 of `table`, which has 12"),
        ("kernels.cl:16", "vector_load", 3, "reads 16 bytes at offset 116 of `narrow`, which has 128"),
        ("kernels.cl:17", "atomic", 4, "writes 4 bytes at offset 128 of `narrow`, which has 128"),
        ("kernels.cl:18", "record", 6, "reads 32 bytes at offset 128 of `narrow`, which has 128"),
        ("kernels.cl:19", "early_return", 18, barrier),
        ("kernels.cl:20", "uneven_loop", 40, barrier),
        ("kernels.cl:21", "two_barriers", 49, barrier),
        ("kernels.cl:23", "in_a_struct", 8, "reads 4 bytes at offset 128 of `narrow`, which has 128"),
        ("kernels.cl:25", "null_pointer", 10, "writes 4 bytes at offset 4 of a null pointer, which has 0"),
    ];
    for (place, kernel, item, fault) in faults {
        let said = sandbox.command("./app").env("KERNEL", kernel).succeeds().stderr;
        assert_eq!(said, format!("clbake: {place}: kernel `{kernel}`: work-item ({item}, 0, 0) {fault}\n"));
    }
}

#[test]
fn right_kernels_pass_the_checks() {
    let options = ["--checked", "-g", "--device=x86-64-v1"];
    build("images.c", include_str!("images.cl"), &options, &["out/libkernels.a"]).command("./app").succeeds();
    build("events.c", KERNELS, &options, &["out/libkernels.a"]).command("./app").succeeds();
    for (program, kernels) in
        [("groups.c", include_str!("groups.cl")), ("pointers.c", include_str!("pointers.cl"))]
    {
        let sandbox = Sandbox::new();
        sandbox
            .write("kernels.cl", kernels)
            .bake(&[&["kernels.cl", "--options=-cl-std=CL3.0"], &options[..]].concat());
        compile(&sandbox, program, &["out/libkernels.a"]);
        sandbox.command("./app").succeeds();
    }
}

#[test]
fn gdb_stops_on_a_line_of_a_kernel() {
    let source = std::fs::read_to_string(repository().join("examples/saxpy.cl")).unwrap();
    let (line, text) = (1..).zip(source.lines()).find(|(_, text)| text.contains("y[i]")).unwrap();
    let bake = || {
        let sandbox = Sandbox::new();
        sandbox.write("my kernels/saxpy.cl", &source).bake(&["-g", "my kernels/saxpy.cl"]);
        sandbox
    };
    let sandbox = bake();
    assert!(sandbox.read("out/libkernels.a") == bake().read("out/libkernels.a"), "the folder shows");
    sandbox.cc(&[repository().join("examples/c/from_source.c").to_str().unwrap(), "out/libkernels.a"]);
    let mut gdb = sandbox.command("gdb");
    gdb.args(["-batch", "-nx", "-ex", &format!("break saxpy.cl:{line}"), "-ex", "run"]);
    let said = gdb.args(["--args", "./app", "my kernels/saxpy.cl"]).succeeds();
    assert!(!said.stderr.contains(".debug_"), "{}", said.stderr);
    assert_contains(&said.stdout, &[&format!("saxpy () at ./my kernels/saxpy.cl:{line}"), text]);
}
