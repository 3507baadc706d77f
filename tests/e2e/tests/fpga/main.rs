//! The FPGA overlay, as its RTL under `clbake sim`.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use clbake_e2e::{Finished, Run, Sandbox, assert_contains, clbake_path, repository, roomy_overlay};

const KERNELS: &str = include_str!("kernels.cl");
const LOADER_WRAPS: &str = "-Wl,--wrap=mmap,--wrap=write,--wrap=close,--wrap=mkdir,--wrap=rmdir";

/// A sandbox with the kernels baked for `device.toml`, which adds `keys` to `base`.
fn baked(base: &str, keys: &str, prepare: impl FnOnce(&Sandbox)) -> Sandbox {
    // One cache for all, since most bakes differ only in the board.
    static CACHE: LazyLock<String> =
        LazyLock::new(|| format!("--cache-dir={}", clbake_e2e::shared_cache().display()));
    let sandbox = Sandbox::new();
    prepare(sandbox.write("kernels.cl", KERNELS).write("device.toml", format!("base = '{base}'\n{keys}")));
    sandbox.bake(&["kernels.cl", "--device", "device.toml", &CACHE]);
    sandbox
}

fn roomy() -> Sandbox {
    baked(&roomy_overlay(), "", |_| {})
}

/// Builds one of the C files beside this one.
fn link(sandbox: &Sandbox, program: &str, options: &[&str]) {
    let source = repository().join("tests/e2e/tests/fpga").join(program);
    sandbox
        .cc(&[&["-O1", source.to_str().unwrap(), "out/libkernels.a", "-lm", "-pthread"], options].concat());
}

fn sim(sandbox: &Sandbox, options: &[&str]) -> Command {
    let mut command = sandbox.clbake(&["sim", "--device", "device.toml"]);
    command.args(options).args(["--", "./app"]);
    command
}

/// The number before or after a word.
fn number_near(text: &str, word: &str, step: isize) -> f64 {
    let words: Vec<_> = text.split_whitespace().collect();
    let at =
        words.iter().rposition(|found| *found == word).unwrap_or_else(|| panic!("no `{word}` in {text}"));
    words[at.strict_add_signed(step)].parse().unwrap()
}

#[test]
fn kernels_run_and_only_stale_data_moves() {
    let sandbox = roomy();
    link(&sandbox, "device.c", &[]);
    assert_eq!(sim(&sandbox, &[]).succeeds().stdout, "overlay 3,-4 2.50 10000000000\n");
    let accesses =
        number_near(&sim(&sandbox, &[]).arg("twenty_launches_on_4096_words").succeeds().stderr, "AXI", -1);
    assert!((2.0 * 4096.0..4.0 * 4096.0).contains(&accesses), "{accesses}");
    for case in ["atomics_lose_nothing", "a_kernel_prints", "the_users_instruction_is_a_function"] {
        assert_contains(
            &sim(&sandbox, &["--port", "serial"]).arg(case).succeeds().stderr,
            &["bytes on the UART"],
        );
    }
}

/// The cycles of `empty`, `saxpy` and `iterate`, which the simulator makes the same on every machine.
fn cycles(sandbox: &Sandbox) -> [f64; 3] {
    link(sandbox, "cycles.c", &[]);
    let Finished { stdout, .. } = sim(sandbox, &[]).succeeds();
    ["empty", "saxpy", "iterate"].map(|name| number_near(&stdout, name, 1))
}

#[test]
fn launches_keep_to_their_cycle_budgets() {
    let [empty, saxpy, _] = cycles(&roomy());
    assert!((100.0..=2000.0).contains(&empty) && (1.0..=5.0).contains(&saxpy), "{empty}, {saxpy}");
}

#[test]
#[ignore = "builds three more models; `make test-fpga` runs it"]
fn the_built_in_overlay_scales_and_can_be_traced() {
    let four = baked("overlay", "", |_| {});
    let [on_four, on_one] = [&four, &baked("overlay", "[overlay]\ncores = 1", |_| {})].map(cycles);
    println!(
        "cycles of an empty launch, of saxpy an element, and of arithmetic: {on_four:?}; on one core {on_one:?}"
    );
    assert!(on_four[0] <= 2000.0 && on_four[1] <= 5.0 && on_one[2] >= 3.5 * on_four[2]);

    four.write("device.toml", "base = 'overlay'\n[overlay]\ncores = 1")
        .bake(&["kernels.cl", "--device=device.toml"]);
    link(&four, "device.c", &[]);
    sim(&four, &["--trace", "wave.vcd"]).arg("integers_have_64_bits").succeeds();
    assert_contains(
        &String::from_utf8(four.read("wave.vcd")).unwrap(),
        &["s_axi_awvalid", "float_unit", "\n#1000\n"],
    );
}

#[test]
fn faults_are_errors_and_the_device_recovers() {
    let sandbox = roomy();
    link(&sandbox, "faults.c", &["-Wl,--wrap=mmap"]);
    let reasons = [
        "no device named `clbake-overlay`",
        "in use by another process",
        "a null pointer",
        "outside its memory",
        "a misaligned access",
        "time limit of 200 ms",
        "reset or loaded again",
    ];
    assert_contains(&sim(&sandbox, &[]).succeeds().stderr, &reasons);
}

#[test]
fn a_bad_serial_link_is_retried_or_an_error() {
    let sandbox = roomy();
    link(&sandbox, "serial.c", &[]);
    let said = sim(&sandbox, &["--port", "serial"]).succeeds().stderr;
    assert_contains(&said, &["the link on cable is lost", "no intact answer"]);
}

#[test]
fn kernels_for_another_design_are_refused() {
    let sandbox = baked(&roomy_overlay(), "[overlay]\ncores = 2", |_| {});
    link(&sandbox, "device.c", &[]);
    sandbox.write("device.toml", format!("base = '{}'", roomy_overlay()));
    sim(&sandbox, &[]).arg("integers_have_64_bits").fails_saying(&["holds the design", "is -2, not 0"]);
}

fn with_bitstream(keys: &str) -> Sandbox {
    let board = "[board]\nbitstream = 'design.bit'\nfirmware-folder = 'fake/firmware'";
    baked(&roomy_overlay(), &format!("{board}\n{keys}"), |sandbox| {
        sandbox
            .write("design.bit", "bits 0123456789 ".repeat(1000))
            .write("design.dtbo", b"\xd0\x0d\xfe\xeddesign.bin\0");
    })
}

#[test]
fn each_loader_loads_once_and_tells_of_failure() {
    let sandbox =
        with_bitstream("loader = 'device-tree'\ndevice-tree = 'design.dtbo'\nfirmware-name = 'design.bin'");
    link(&sandbox, "loaders.c", &[LOADER_WRAPS]);
    let reasons = [
        "firmware: Invalid argument",
        "status is not `applied`",
        "read-only, as it is in mainline",
        "holds the design",
        "`no-such-loader`: No such file",
        "`false` did not succeed",
        "`tail`: Connection timed out",
    ];
    assert_contains(&sim(&sandbox, &[]).succeeds().stderr, &reasons);

    // The firmware's two instructions that empty the caches.
    for (part, bytes) in [("\"bitstream\"", &b"bits 0123"[..]), ("firmware", b"\x0f\x10\0\0\x0f\x50\0\0")] {
        link(&sandbox, "loaders.c", &[LOADER_WRAPS, "-DDAMAGED"]);
        let mut program = sandbox.read("app");
        let at = program.windows(bytes.len()).position(|window| window == bytes).unwrap();
        program[at] ^= 1;
        fs::write(sandbox.path("app"), program).unwrap();
        assert_contains(&sim(&sandbox, &[]).succeeds().stderr, &[part, "is damaged"]);
    }
}

#[test]
fn a_bitstream_can_stay_outside_the_program() {
    let sandbox = with_bitstream("loader = 'fpga-manager'\nembed = false");
    link(&sandbox, "loaders.c", &[LOADER_WRAPS, "-DOUTSIDE"]);
    assert!(!sandbox.read("app").windows(9).any(|window| window == b"bits 0123"));
    assert_contains(&sim(&sandbox, &[]).succeeds().stderr, &["No such file", ".bin is damaged"]);
}

#[test]
fn the_example_splits_a_pipeline() {
    let sandbox = Sandbox::new();
    let mut make = sandbox.command("make");
    make.arg("-C").arg(repository().join("examples/fpga")).arg(format!("DEVICE={}", roomy_overlay()));
    make.arg(format!("CLBAKE={}", clbake_path().display()))
        .arg(format!("BUILD={}", sandbox.path("out").display()));
    assert_contains(&make.succeeds().stdout, &["64 of 64 samples"]);
}

#[test]
fn sim_returns_the_commands_status_and_warns_of_an_unused_device() {
    let (sandbox, device) = (Sandbox::new(), roomy_overlay());
    let ended = sandbox.clbake(&["sim", "--device", &device, "--", "sh", "-c", "exit 7"]).exits_with(7);
    assert_contains(&ended.stderr, &["cycles", "never reached the device"]);
    sandbox.clbake(&["sim", "--device", &device, "--", "./absent"]).fails_saying(&["cannot run `./absent`"]);
    sandbox.clbake(&["sim", "--device", "rv32imac", "--", "true"]).fails_saying(&["no RTL to simulate"]);
}

#[test]
fn a_wrong_device_file_or_a_kernel_too_large_is_named() {
    let sandbox = Sandbox::new();
    let dot = |name| {
        format!("instructions = [{{ name = '{name}', number = 0, result = 'long', arguments = ['int'] }}]")
    };
    sandbox
        .write("design.bit", "bits")
        .write("k.cl", "constant int t[3000] = {1}; kernel void k(global int *p) { *p = t[*p]; }");
    for (keys, words) in [
        ("[overlay]\ncores = 0", "`cores` is 0"),
        ("[overlay]\nbuffer-bytes = 10000", "a multiple of 4096"),
        ("[overlay]\ncore = 2", "unknown field `core`"),
        ("[overlay]\ncode-bytes = 8192", "raise `code-bytes`"),
        (&format!("[overlay]\n{}", dot("f")), "no `instructions-rtl`"),
        (&format!("[overlay]\ninstructions-rtl = 'k.cl'\n{}", dot("f")), "cannot use the type \"long\""),
        (&format!("[overlay]\ninstructions-rtl = 'k.cl'\n{}", dot("f(")), "not an identifier"),
        ("[board]\nloader = 'command'", "needs a `bitstream`"),
        ("[board]\nbitstream = 'design.bit'", "no use for a `bitstream`"),
        ("[board]\nloader = 'fpga-manager'\nbitstream = 'gone.bit'", "gone.bit"),
        (
            "[board]\nloader = 'fpga-manager'\nbitstream = 'design.bit'\nzynq-7000 = true",
            "no Zynq-7000 bitstream",
        ),
        (
            "[board]\nloader = 'command'\nbitstream = 'design.bit'\ncommand = ['openFPGALoader', '-f', '{bitstream}']",
            "flash",
        ),
    ] {
        sandbox.write("device.toml", format!("base = 'overlay'\n{keys}"));
        sandbox.clbake(&["build", "k.cl", "--device", "device.toml", "-o", "out"]).fails_saying(&[words]);
    }
}
