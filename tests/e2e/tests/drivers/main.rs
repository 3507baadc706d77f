//! Devices with drivers and back ends of their own.

mod back_ends;
mod bad_input;
mod fixed_function;
mod self_test;

use clbake_e2e::{Run, Sandbox, assert_contains, repository};

fn path_of(relative: &str) -> String {
    repository().join(relative).to_str().unwrap().to_owned()
}

/// A folder with `clbake new-device mine` in it.
fn with_new_device() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.clbake(&["new-device", "mine"]).succeeds();
    sandbox
}

#[test]
fn the_runtime_keeps_buffers_coherent_and_survives_faults() {
    let sandbox = Sandbox::new();
    sandbox.write("kernels.cl", include_str!("kernels.cl"));
    sandbox.write("other.cl", "kernel void clear(global int *data) { data[7] = 0; }");
    let (cpu, toy) = (clbake_harness::host_device(), path_of("examples/toy-device/toy.toml"));
    sandbox.bake(&["kernels.cl", "other.cl", "--device", cpu, "--device", &toy]);
    let source = path_of("tests/e2e/tests/drivers/runtime.c");
    sandbox.cc(&[&source, "out/libkernels.a", "-Wl,--wrap=clbake_driver_toy", "-lm", "-pthread"]);
    let told = sandbox.command("./app").succeeds().stderr;
    let reasons = [
        "device `toy`: a thread trapped at",
        "kernel `spin` failed",
        "outlasted the time limit of 20 ms",
        "a buffer's contents were lost",
        "its memory is too small",
        "the driver `toy` was built for version 7 of the driver interface, and this runtime has version 1",
        "the driver `toy` has no `unload`",
    ];
    assert_contains(&told, &reasons);
    // With one core, only the device's own thread can wait for it.
    sandbox.command("taskset").args(["-c", &first_cpu(), "./app"]).succeeds();

    assert_eq!(sandbox.command("./app").arg("absent").succeeds().stderr, "");
    let logged = sandbox.command("./app").arg("absent").env("CLBAKE_LOG", "1").succeeds().stderr;
    assert_contains(&logged, &["a word from probe", "not listed"]);

    // Not all 64 lines fit in the toy's buffer, and those that do are whole.
    let printed = sandbox.command("./app").arg("printing").succeeds().stdout;
    assert!((20..64).contains(&printed.lines().count()), "{printed}");
    for line in printed.lines() {
        assert_eq!(&line[3..], " literal|ab    |b 0x10000000000 1.000000,2.000000,3.000000");
    }
}

fn first_cpu() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed = status.split_once("Cpus_allowed_list:").unwrap().1.trim_start();
    allowed.chars().take_while(char::is_ascii_digit).collect()
}

#[test]
fn an_unchanged_program_runs_on_a_driver_from_the_archive_and_through_the_loader() {
    let sandbox = with_new_device();
    let (kernel, source) = (path_of("examples/saxpy.cl"), path_of("examples/c/from_source.c"));
    sandbox.bake(&[&kernel, "--device", "mine/mine.toml", "--icd"]);
    for library in ["out/libkernels.a", "-lOpenCL"] {
        sandbox.cc(&[&source, library, "-ldl"]);
        sandbox.command("./app").arg(&kernel).env("OCL_ICD_VENDORS", sandbox.path("out/vendors")).succeeds();
    }
    let text = |path| String::from_utf8(sandbox.read(path)).unwrap();
    assert_contains(&text("out/kernels.d"), &["mine/driver.c"]);
    assert_contains(&text("out/kernels.pc"), &["-ldl"]);
    assert_contains(
        &sandbox.command("ar").args(["t", "out/libkernels.a"]).succeeds().stdout,
        &["driver-mine.o"],
    );

    // The same bytes from another folder.
    let other = with_new_device();
    other.bake(&[&kernel, "--device", "mine/mine.toml"]);
    assert!(other.read("out/libkernels.a") == sandbox.read("out/libkernels.a"));
}

#[test]
fn a_driver_gets_its_settings_and_blobs_and_may_share_the_hosts_memory() {
    let sandbox = with_new_device();
    let keys = "base = 'mine/mine.toml'\n[driver]\nsources = ['sharing.c']\nsettings = { port = 'a \"b\"' }\n\
                blobs = { firmware = 'in.bin', bitstream = { path = 'out.bin', embed = false } }";
    sandbox.write("sharing.toml", keys).write("sharing.c", include_str!("sharing.c"));
    sandbox.write("in.bin", "abc").write("out.bin", "abcd");
    let kernel = path_of("examples/saxpy.cl");
    sandbox.bake(&[&kernel, "--device", "sharing.toml"]);
    sandbox.cc(&[&path_of("examples/c/from_source.c"), "out/libkernels.a", "-ldl"]);
    let told = sandbox.command("./app").arg(&kernel).succeeds().stderr;
    assert_contains(&told, &["port a \"b\"", "firmware abc ba78", "bitstream 4 88d4", "sync 1", "sync 0"]);
    let outside = "out/firmware/88d4266fd4e6338d13b845fcf289579d209c897823b9217da3e161936f031589.bin";
    assert_eq!(sandbox.read(outside), b"abcd");
    let told = sandbox.command("./app").arg(&kernel).env("CLBAKE_MINE_PORT", "other").succeeds().stderr;
    assert_contains(&told, &["port other"]);
}
