//! What cannot work on a target fails at build time, and says why.

use clbake_e2e::{Run, Sandbox};

#[track_caller]
fn refused(device_file: &str, kernel: &str, arguments: &str, words: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox
        .write("board.toml", device_file)
        .write("k.cl", format!("kernel void k(global float *p) {{ {kernel} }}"));
    sandbox.clbake(&["build", "k.cl", "-o", "out"]).args(arguments.split(' ')).fails_saying(words);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_device_must_fit_the_target() {
    refused(
        "",
        "",
        "--target arm-linux-gnueabihf --device cortex-a53",
        &["`cortex-a53` is for aarch64", "armv7"],
    );
    refused("", "", "--device riscv64-v", &["`riscv64-v` is for riscv64", "--target"]);
    refused("", "", "--target arm-poky-linux-gnueabi", &["hard-float", "`arm-poky-linux-gnueabihf`"]);
    let wide = "base = 'armv7'\nlimits.address-bits = 64";
    refused(wide, "", "--target arm-linux-gnueabihf --device board.toml", &["`address-bits = 32`"]);
}

#[test]
fn a_kernel_must_fit_the_device() {
    let small = "base = 'cortex-a9'\nname = 'small'\nextensions = []\nlimits.local-memory-bytes = 1024";
    let arguments = "--target arm-linux-gnueabihf --device board.toml";
    refused(small, "double d = *p; *p = d * d;", arguments, &["for small", "'double'", "cl_khr_fp64"]);
    let tile =
        "local float tile[1024]; tile[get_local_id(0)] = *p; barrier(CLK_LOCAL_MEM_FENCE); *p = tile[3];";
    refused(small, tile, arguments, &["4096 bytes of local memory", "1024"]);
    // Division has a support routine here, and a sine has none.
    refused(small, "*p = __builtin_sinf(p[(long)p[1] / (long)p[2]]);", arguments, &["calls `sinf`"]);
}

#[test]
fn a_target_without_a_rust_library_names_the_command_that_installs_one() {
    let (sandbox, target) = (Sandbox::new(), "riscv64gc-unknown-linux-musl");
    // A Rust that has the library for no target.
    sandbox.write("rustc", "#!/bin/sh\necho /absent\n").command("chmod").args(["+x", "rustc"]).succeeds();
    let mut build = sandbox.write("k.cl", "kernel void k() {}").clbake(&["build", "k.cl", "-o", "out"]);
    build.args(["--target", target]).env("RUSTC", sandbox.path("rustc")).env_remove("RUST_SRC_PATH");
    build.fails_saying(&[&format!("rustup target add {target}"), "RUST_SRC_PATH"]);
}
