//! The same kernels and host code on each processor.

use std::sync::LazyLock;

use clbake_e2e::{Run, Sandbox, assert_contains};
use clbake_harness::Board;

use crate::{bake_for, emulate, in_repository, link};

const CAMERA: &str = "examples/camera/camera.c";
const CAMERA_MANIFEST: &str = "examples/camera/clbake.toml";
const PROBE: &str = "tests/e2e/tests/boards/probe.c";

fn picture(sandbox: &Sandbox, app: &mut std::process::Command) -> Vec<u8> {
    app.args([&in_repository("examples/camera/camera.cl"), "picture.ppm"]).succeeds();
    sandbox.read("picture.ppm")
}

/// The camera example with the default bundle for this machine, and its picture.
static DESKTOP: LazyLock<(Vec<u8>, Vec<u8>)> = LazyLock::new(|| {
    let sandbox = Sandbox::new();
    sandbox.bake(&["--manifest", &in_repository(CAMERA_MANIFEST)]);
    link(&sandbox, "cc", CAMERA, &[]);
    (sandbox.read("out/libkernels.a"), picture(&sandbox, &mut sandbox.command("./app")))
});

#[test]
fn the_camera_shows_its_colour_bars() {
    let pixels = DESKTOP.1.strip_prefix(b"P6\n640 480\n255\n").unwrap();
    for bar in 0..8 {
        let pixel = &pixels[3 * (100 * 640 + 80 * bar + 40)..][..3];
        for (colour, &level) in pixel.iter().enumerate() {
            assert!(if bar >> colour & 1 == 1 { level > 180 } else { level < 60 }, "bar {bar}: {pixel:?}");
        }
    }
}

fn develops_the_same_picture(board: Board, options: &[&str]) {
    let sandbox = Sandbox::new();
    bake_for(&sandbox, board, &["--manifest", &in_repository(CAMERA_MANIFEST)]);
    link(&sandbox, &board.compiler(), CAMERA, options);
    assert!(picture(&sandbox, &mut emulate(&sandbox, board)) == DESKTOP.1, "{board:?}");

    let needs = sandbox.command("llvm-readelf-22").args(["--needed-libs", "app"]).succeeds().stdout;
    assert!(
        needs.lines().filter(|line| line.contains("lib")).all(|line| line.contains("libc.so")),
        "{needs}"
    );
    let archive = String::from_utf8_lossy(&sandbox.read("out/libkernels.a")).into_owned();
    for place in [env!("CARGO_HOME"), "/rustlib/", "/clbake/runtime", &in_repository("")] {
        assert!(!archive.contains(place), "{place} is in the archive");
    }
}

#[test]
fn every_arm_device_develops_the_same_picture() {
    develops_the_same_picture(Board::AARCH64, &["-static"]);
    develops_the_same_picture(Board::ARMV7, &[]);
    develops_the_same_picture(Board { device: "cortex-a9", cpu: "cortex-a9", ..Board::ARMV7 }, &["-static"]);
    for core in ["cortex-a53", "cortex-a72", "cortex-a76"] {
        develops_the_same_picture(Board { device: core, cpu: core, ..Board::AARCH64 }, &[]);
    }
}

#[test]
fn risc_v_develops_the_same_picture() {
    develops_the_same_picture(Board::RISCV64, &[]);
}

#[test]
fn a_static_musl_program_develops_the_same_picture() {
    let sandbox = Sandbox::new();
    sandbox.bake(&["--manifest", &in_repository(CAMERA_MANIFEST), "--target", "x86_64-alpine-linux-musl"]);
    link(&sandbox, "musl-gcc", CAMERA, &["-static"]);
    assert!(picture(&sandbox, &mut sandbox.command("./app")) == DESKTOP.1);
}

#[test]
fn the_default_bundle_runs_on_old_x86_processors() {
    let sandbox = Sandbox::new();
    sandbox.write("out/libkernels.a", &DESKTOP.0);
    link(&sandbox, "cc", CAMERA, &[]);
    for cpu in ["qemu64", "Nehalem", "Haswell"] {
        let found = picture(&sandbox, sandbox.command("qemu-x86_64").args(["-cpu", cpu, "./app"]));
        assert!(found == DESKTOP.1, "{cpu}");
    }
}

#[test]
fn a_desktop_recording_replays_on_aarch64() {
    let (sandbox, board) = (Sandbox::new(), Board { device: "cortex-a53", ..Board::AARCH64 });
    sandbox.cc(&[&in_repository(PROBE), "-lOpenCL"]);
    let recorded =
        sandbox.clbake(&["record", "--device", board.device, "-o", "recorded", "--", "./app"]).succeeds();
    assert_eq!(recorded.stdout, "cortex-a53 denormals=1\nresult=4008\n");

    bake_for(&sandbox, board, &["--recording", "recorded"]);
    link(&sandbox, &board.compiler(), PROBE, &[]);
    let replayed = emulate(&sandbox, board).succeeds();
    assert_eq!((replayed.stdout, &*replayed.stderr), (recorded.stdout, ""));
}

#[test]
fn misses_on_a_32_bit_board_are_a_recording() {
    let (sandbox, board) = (Sandbox::new(), Board::ARMV7);
    bake_for(&sandbox, board, &[&in_repository("examples/saxpy.cl")]);
    link(&sandbox, &board.compiler(), PROBE, &[]);
    emulate(&sandbox, board).env("CLBAKE_MISSES", "missed").exits_with(1);
    bake_for(&sandbox, board, &["--recording", "missed"]);
    link(&sandbox, &board.compiler(), PROBE, &[]);
    assert_eq!(emulate(&sandbox, board).succeeds().stdout, "armv7 denormals=0\nresult=4004\n");
}

#[test]
fn a_missing_processor_feature_is_named_at_start_up() {
    let x86 = Board { target: "x86_64-linux-gnu", qemu: "qemu-x86_64", ..Board::AARCH64 };
    for (board, missing) in [
        (Board { device: "cortex-a76", ..Board::AARCH64 }, "lacks atomics"),
        (Board { cpu: "cortex-a9,neon=off", ..Board::ARMV7 }, "lacks neon\n"),
        (Board { device: "riscv64-v", ..Board::RISCV64 }, "lacks v\n"),
        (Board { device: "x86-64-v3", cpu: "Nehalem", ..x86 }, "lacks avx avx2"),
    ] {
        let sandbox = Sandbox::new();
        bake_for(&sandbox, board, &[&in_repository("examples/saxpy.cl")]);
        link(&sandbox, &board.compiler(), PROBE, &["-static"]);
        let failed = emulate(&sandbox, board).fails_saying(&[board.device, missing, "--device"]);
        assert_contains(&failed.stdout, &["context=-2"]);
    }
}

#[test]
fn the_runtime_passes_its_own_tests_on_each_architecture() {
    for board in [Board::AARCH64, Board::ARMV7, Board::RISCV64] {
        for (program, kernels) in [("buffers", "kernels"), ("events", "kernels"), ("printf", "printf")] {
            let sandbox = Sandbox::new();
            let source = std::fs::read(in_repository(&format!("tests/e2e/tests/runtime/{kernels}.cl")));
            bake_for(sandbox.write("kernels.cl", source.unwrap()), board, &["kernels.cl"]);
            link(
                &sandbox,
                &board.compiler(),
                &format!("tests/e2e/tests/runtime/{program}.c"),
                &["-lm", "-DVALUES=60"],
            );
            emulate(&sandbox, board).succeeds();
        }
    }
}
