//! The runtime and the C examples with no operating system, under QEMU.

use std::path::PathBuf;

use clbake_e2e::firmware::{self, BOARDS, CleanRoom, number, value};
use clbake_e2e::{Run, Sandbox, assert_contains, clbake_path, repository};

const CORTEX_M: &str = "--target=thumbv7em-none-eabihf";

fn case(name: &str) -> PathBuf {
    repository().join("tests/e2e/tests/firmware").join(name)
}

/// Each symbol of an image, as its address, a letter and its name.
fn symbols(sandbox: &Sandbox, board: &str) -> String {
    sandbox.command("llvm-nm-22").arg(format!("{board}/image.elf")).succeeds().stdout
}

fn address_of(symbols: &str, name: &str) -> u64 {
    let line = symbols.lines().find(|line| line.contains(&format!(" {name}"))).unwrap();
    u64::from_str_radix(&line[..8], 16).unwrap()
}

#[test]
fn the_sensor_filter_matches_x86_and_names_its_bundle() {
    let sandbox = Sandbox::new();
    let expected = firmware::run(&sandbox, "sensor-filter", "linux");
    for board in ["cortex-m4f", "cortex-m7"] {
        let output = firmware::run(&sandbox, "sensor-filter", board);
        assert_eq!(value(&output, "result"), value(&expected, "result"), "{board}");
        assert_eq!(number(&output, "turns"), 4096 / 64 / 4);

        let symbols = symbols(&sandbox, board);
        for name in ["filter.", "clbake_bundle_kernels"] {
            assert!(address_of(&symbols, name) < 0x2000_0000, "{name} is not in flash");
        }
        let (elf, raw) = (format!("{board}/image.elf"), format!("{board}/image.bin"));
        sandbox.command("llvm-strip-22").arg(&elf).succeeds();
        for image in [elf, raw] {
            assert_eq!(sandbox.inspect(&image)[0]["hash"], value(&output, "bundle"));
        }
    }
    assert_eq!(sandbox.inspect("linux/image.elf")[0]["hash"], value(&expected, "bundle"));
}

#[test]
fn four_cores_match_x86_from_the_chosen_section() {
    let sandbox = Sandbox::new();
    let expected = firmware::run(&sandbox, "multi-core", "linux");
    for (board, cores) in BOARDS.into_iter().zip([1, 4]) {
        let output = firmware::run(&sandbox, "multi-core", board);
        assert_eq!(value(&output, "result"), value(&expected, "result"), "{board}");
        assert_eq!(number(&output, "cores"), cores);
        let symbols = symbols(&sandbox, board);
        let section = address_of(&symbols, "fast_code_start")..address_of(&symbols, "fast_code_end");
        assert!(section.contains(&address_of(&symbols, "spectrum.")));
    }
}

#[test]
fn the_runtime_works_on_both_targets() {
    for board in BOARDS {
        let output = firmware::run(&Sandbox::new(), case("runtime"), board);
        assert_contains(&output, &["kernel says -5 2.500 1,2\n", "other options", "all passed\n"]);
    }
}

/// Bytes of flash, of RAM and of stack that the size case takes with a macro defined.
fn footprint(sandbox: &Sandbox, variant: &str) -> [u64; 3] {
    let mut make = firmware::make(sandbox, case("size"), "cortex-m4f");
    make.arg(format!("CFLAGS=-Os -D{variant}")).args(["--what-if=example.h", "run"]);
    let output = make.succeeds().stdout;
    assert_eq!(number(&output, "last"), if variant == "BASELINE" { 2 * 63 } else { 6 * 63 });
    let sizes = sandbox.command("llvm-size-22").arg("cortex-m4f/image.elf").succeeds().stdout;
    let sizes: Vec<u64> = sizes.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let (text, data, zeroed) = (sizes[0], sizes[1], sizes[2]);
    [text + data, data + zeroed + number(&output, "heap"), number(&output, "stack")]
}

#[test]
fn the_runtime_keeps_to_its_flash_and_ram() {
    let sandbox = Sandbox::new();
    let baseline = footprint(&sandbox, "BASELINE");
    assert!(!symbols(&sandbox, "cortex-m4f").contains("clbake_bundle"));
    for (variant, limits) in
        [("FROM_TOKEN", [32 << 10, 4 << 10, 2560]), ("FROM_SOURCE", [41 << 10, 4 << 10, 3072])]
    {
        let whole = footprint(&sandbox, variant);
        let added: [u64; 3] = std::array::from_fn(|index| whole[index] - baseline[index]);
        println!("{variant} adds {added:?} bytes of flash, RAM and stack");
        assert!((0..3).all(|index| added[index] <= limits[index]), "{variant}: {added:?} is over {limits:?}");

        let symbols = symbols(&sandbox, "cortex-m4f");
        for unused in ["clbake_printf", "printf5float", "clCreateImage", "core5image", "df3", "__aeabi_d"] {
            assert!(!symbols.contains(unused), "{unused} is linked");
        }
    }
}

#[test]
fn what_a_board_lacks_fails_the_bake() {
    let sandbox = Sandbox::new();
    sandbox.write("double.cl", "kernel void k(global double *p) { *p += 1; }");
    sandbox
        .write("local.cl", "kernel void k(global int *p) { local int a[4096]; a[*p] = 1; p[1] = a[p[2]]; }");
    let bake = |arguments: &[&str]| {
        let mut command = sandbox.clbake(&["build", "-o", "out"]);
        command.args(arguments);
        command
    };
    bake(&[CORTEX_M, "double.cl"]).fails_saying(&["double", "cl_khr_fp64"]);
    bake(&[CORTEX_M, "double.cl", "--device=cortex-m7"]).succeeds();
    bake(&[CORTEX_M, "local.cl"]).fails_saying(&["local memory", "8192"]);
    bake(&[CORTEX_M, "double.cl", "--device=rv32imac"]).fails_saying(&["`rv32imac` is for riscv32"]);
    bake(&[CORTEX_M, "double.cl", "--icd"]).fails_saying(&["no shared libraries"]);
    bake(&["--target=thumbv6m-none-eabi", "double.cl"]).fails_saying(&["unsupported target"]);
    bake(&["double.cl", "--code-section=a\" }"]).fails_saying(&["cannot name the code section"]);
}

#[test]
fn clean_builds_of_the_c_images_are_identical() {
    let build = || {
        let room = CleanRoom::with_examples();
        [("sensor-filter", "cortex-m4f"), ("multi-core", "rv32")].map(|(example, board)| {
            let clbake = format!("CLBAKE={}", clbake_path().display());
            room.make(".").args([format!("EXAMPLE={example}"), format!("BOARD={board}"), clbake]).succeeds();
            ["bin", "elf"].map(|kind| room.sha256(&format!("build/{example}-{board}/image.{kind}")))
        })
    };
    assert_eq!(build(), build());
}
