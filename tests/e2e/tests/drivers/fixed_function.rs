//! A block whose kernels a device file declares, on its RTL.

use clbake_e2e::{Run, Sandbox, assert_contains};

use crate::path_of;

const BLOCK: &str = "examples/fixed-function/block.toml";

fn block_text() -> String {
    std::fs::read_to_string(path_of(BLOCK)).unwrap()
}

#[test]
fn the_example_runs_on_its_rtl_alone_and_beside_the_cpu() {
    let (sandbox, block) = (Sandbox::new(), path_of(BLOCK));
    let simulated = || sandbox.clbake(&["sim", "--device", &block, "--", "./app"]).succeeds();
    assert_eq!(sandbox.bake(&["--device", &block]).stderr, "");
    sandbox.cc(&[&path_of("examples/fixed-function/main.c"), "out/libkernels.a"]);
    assert_eq!(simulated().stdout, "500 of 500 results are right\n");
    let mut without_block = sandbox.command("./app");
    without_block.env("CLBAKE_SYS_ROOT", sandbox.path("sys")).env("CLBAKE_DEV_ROOT", sandbox.path("dev"));
    without_block.fails_saying(&["not listed"]);

    // Any driver can reach a block in the same way.
    sandbox.write("own.toml", block_text() + "[driver]\nname = 'own'\nsources = ['own.c']");
    sandbox.write("own.c", include_str!("own_transport.c")).bake(&["--device", "own.toml"]);
    sandbox.cc(&[&path_of("examples/fixed-function/main.c"), "out/libkernels.a"]);
    assert_eq!(simulated().stdout, "500 of 500 results are right\n");

    sandbox.write("two.toml", block_text() + "[[kernel]]\nname = 'again'");
    sandbox.write("kernels.cl", include_str!("kernels.cl"));
    let baked =
        sandbox.bake(&["kernels.cl", "--device", clbake_harness::host_device(), "--device", "two.toml"]);
    assert!(!baked.stderr.contains("has no kernel"), "{}", baked.stderr);
    sandbox.cc(&[&path_of("tests/e2e/tests/drivers/fixed_function.c"), "out/libkernels.a"]);
    assert_contains(
        &simulated().stderr,
        &["a kernel cannot take", "outlasted the time limit", "does not say idle"],
    );
}

#[test]
fn a_wrong_declaration_is_named() {
    let sandbox = Sandbox::new();
    for (old, new, named) in [
        ("\"short\"", "\"int4\"", "the argument `bias` has the type `int4`"),
        ("offset = 0x28", "offset = 0x2a", "0x2a, which is no multiple of 4"),
        ("offset = 0x28", "offset = 0x0c", "the word at 0xc twice"),
        ("offset = 0x28", "offset = 0x2000", "the word at 0x2000 twice"),
        ("[0x30]", "[0x30, 0x34, 0x38, 0x3c]", "more than three dimensions"),
        ("\"scale\"", "\"a;b\"", "cannot name a kernel"),
        ("0x80000000\n", "0xfffff000\n", "past the last address"),
        ("[buffers]\noffset = 0x2000\nbytes = 0x2000\naddress = 0x80000000", "", "takes a buffer"),
        ("[board]\nuio = \"scaler\"", "", "needs a `[board]`"),
    ] {
        assert_contains(&block_text(), &[old]);
        sandbox.write("bad.toml", block_text().replace(old, new));
        sandbox.clbake(&["build", "--device", "bad.toml", "-o", "out"]).fails_saying(&[named, "bad.toml"]);
    }
    sandbox.clbake(&["check-device", &path_of(BLOCK)]).fails_saying(&["has no compiler"]);
}
