//! `clbake new-device`, `clbake check-device`, and the example devices.

use clbake_e2e::{Run, Sandbox, assert_contains};

use crate::{path_of, with_new_device};

const ALL_GRADES: &str = "ok  presence\nok  copies\nok  launch\nok  ids\nok  arguments\nok  barriers\n\
                          ok  atomics\nok  maths\nok  printf\nok  sizes\nok  heap\n";

fn text_of(path: &str) -> String {
    std::fs::read_to_string(path).unwrap()
}

#[track_caller]
fn replaced(text: &str, old: &str, new: &str) -> String {
    assert_contains(text, &[old]);
    text.replace(old, new)
}

#[test]
fn a_new_device_passes_and_each_fault_in_its_driver_is_named() {
    let sandbox = with_new_device();
    let check = || sandbox.clbake(&["check-device", "mine/mine.toml"]);
    assert_eq!(check().succeeds().stdout, ALL_GRADES);
    sandbox.clbake(&["new-device", "mine"]).fails_saying(&["mine/mine.toml exists already"]);

    let driver = String::from_utf8(sandbox.read("mine/driver.c")).unwrap();
    for (old, new, named) in [
        ("device->memory_bytes = MEMORY_BYTES;", "", "presence: its memory: it reports 0 bytes"),
        ("device->set_heap(", "(void)(", "copies: allocating"),
        ("to, from, bytes)", "to, from, bytes & ~3)", "copies: writing part of a block"),
        ("(uintptr_t)from, bytes)", "(uintptr_t)(from & ~3), bytes)", "copies: reading part of a block"),
        ("(void *)(uintptr_t)to,", "(void *)(uintptr_t)(to % 8),", "it crashed in the driver's `write`"),
        ("0, groups,", "0, 0,", "launch: one work-item: the result was never written"),
        ("launch->name)", "\"answer\")", "launch: a second kernel of the program"),
        (
            " * launch->num_groups[2]",
            "",
            "ids: three dimensions: the result of work-item (0, 0, 3) was never",
        ),
        ("to, from, bytes)", "to, from, (uint16_t)bytes)", "copies: writing whole blocks"),
        ("0, groups,", "0, (uint8_t)groups,", "sizes: many groups"),
        ("device->heap_release(device, scratch);", "", "heap: leaks"),
        ("state->memory, MEMORY_BYTES);", "state->memory, 1ull << 40);", "heap: its whole range"),
        ("(void *)(uintptr_t)scratch,", "NULL,", "it crashed in the driver's `launch`"),
    ] {
        sandbox.write("mine/driver.c", replaced(&driver, old, new));
        check().fails_saying(&[named]);
    }
    sandbox.write("mine/driver.c", replaced(&driver, "*busy_ns) {", "*busy_ns) { pause();"));
    check().arg("--seconds=3").fails_saying(&["it hangs in the driver's `wait`"]);
}

#[test]
fn a_driver_can_run_gangs() {
    let sandbox = with_new_device();
    let keys =
        "base = 'mine/mine.toml'\nwork-items = 'vector'\n[isa]\nvector-bits = 128\nvector-registers = 16";
    sandbox.write("gangs.toml", keys);
    assert_eq!(sandbox.clbake(&["check-device", "gangs.toml"]).succeeds().stdout, ALL_GRADES);
    let remarks =
        sandbox.bake(&[&path_of("examples/saxpy.cl"), "--device", "gangs.toml", "--remarks"]).stdout;
    assert!(remarks.contains("width") && !remarks.contains("width 1\n"), "{remarks}");
}

#[test]
fn the_toy_passes_and_each_fault_in_its_builtins_is_named() {
    let (sandbox, toy) = (Sandbox::new(), path_of("examples/toy-device/toy.toml"));
    assert_eq!(sandbox.clbake(&["check-device", &toy]).succeeds().stdout, ALL_GRADES);

    let builtins = text_of(&path_of("examples/toy-device/builtins.cl"));
    sandbox.write("wrong.toml", format!("base = {toy:?}\nbuiltins = 'wrong.cl'"));
    let overload = "__attribute__((overloadable))";
    for (wrong, named) in [
        (replaced(&builtins, "\"ecall\"", "\"\""), "barriers: "),
        (format!("{builtins} {overload} float exp(float x) {{ return 1 + x; }}"), "maths: floats: exp of"),
        (
            format!("{builtins} {overload} float sin(float x) {{ __asm volatile(\"bad\"); return x; }}"),
            "maths: compiling",
        ),
    ] {
        sandbox.write("wrong.cl", wrong).clbake(&["check-device", "wrong.toml"]).fails_saying(&[named]);
    }
}

#[test]
fn the_ptx_example_assembles_and_links() {
    let (sandbox, ptx) = (Sandbox::new(), path_of("examples/ptx-device/ptx.toml"));
    sandbox.write("orin.toml", format!("base = {ptx:?}\ncpu = 'sm_87'"));
    let built = sandbox.clbake(&["check-device", "orin.toml", "-o", "check"]).succeeds();
    assert_eq!(built.stderr, "");
    // A cubin is an ELF file for machine 190.
    let is_cubin = |bytes: &&[u8]| bytes.starts_with(b"\x7fELF") && bytes[18] == 190;
    assert_eq!(sandbox.read("check").windows(20).filter(is_cubin).count(), 7);
    let kernels = ["nbody", "sha256", "scan-tree", "histogram-local", "black-scholes", "scatter-add"];
    let kernels = kernels.map(|name| path_of(&format!("tests/bench/suite/{name}.cl")));
    sandbox.clbake(&["build", "-o", "out", "--device", &ptx]).args(kernels).succeeds();
}

#[test]
fn the_example_drivers_are_short() {
    for example in ["ptx-device", "toy-device"] {
        assert!(text_of(&path_of(&format!("examples/{example}/driver.c"))).lines().count() < 400);
    }
}
