//! What an external back end gets, and what becomes of its output.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use clbake_e2e::{Run, Sandbox, assert_contains};

/// Separate memories, whose private and local pointers are narrower than the others.
const DEVICE: &str = r#"
name = "mycore"
triple = "mycore-unknown-none"
data-layout = "e-p:64:64-p5:32:32-p13:16:16-i64:64-n32-A5"
address-spaces = { private = 5, global = 11, constant = 12, local = 13 }
backend = ["./my llc", "{input}", "--out={output}", "$HOME; `false`"]
[driver]
name = "mycore"
"#;

const KERNEL: &str = r#"
constant char text[] = "ptr addrspace(1)";
typedef struct { int values[40]; } block;
kernel void k(global block *out, constant block *in, local int *shared, int n) {
    local int own[8];
    local int *choices[6] = {own, shared, own + 1, shared + 1, own + 2, shared + 2};
    choices[n][get_local_id(0)] = text[n] + (int)sin((float)n);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[0] = in[atomic_inc(shared) + own[n]];
}
"#;

/// Keeps its input as text, counts its runs, and writes its last argument with a marker.
const BACKEND: &str =
    "#!/bin/sh\nllvm-dis-22 \"$1\" -o seen.ll\necho >> runs\nprintf 'MARK\\0%s' \"$3\" > \"${2#--out=}\"\n";

pub fn write_script(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.write(path, text);
    fs::set_permissions(sandbox.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

fn baked(more_keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("my core/device.toml", format!("\u{feff}{more_keys}{DEVICE}").replace('\n', "\r\n"));
    sandbox.write("my core/ids.ll", include_str!("ids.ll")).write("k.cl", KERNEL);
    write_script(&sandbox, "my core/my llc", BACKEND);
    bake(&sandbox);
    sandbox
}

fn bake(sandbox: &Sandbox) {
    sandbox.bake(&["k.cl", "--device", "my core/device.toml"]);
}

fn seen(sandbox: &Sandbox) -> String {
    let module = String::from_utf8(sandbox.read("my core/seen.ll")).unwrap();
    let code = module.replace("c\"ptr addrspace(1)", "");
    assert!(code.len() < module.len(), "a string was changed:\n{module}");
    for logical in
        ["spir", "opencl", "addrspace(1)", "addrspace(2)", "addrspace(3)", "ptr %", "ptr,", "target-cpu"]
    {
        assert!(!code.contains(logical), "`{logical}` is in:\n{module}");
    }
    let declared = module.lines().filter(|line| line.starts_with("declare"));
    declared.for_each(|line| assert_contains(line, &["@llvm."]));
    assert_contains(
        &module,
        &["triple = \"mycore-unknown-none\"", "-p13:16:16-", "addrspace(12) constant", "addrspace(11)"],
    );
    module
}

#[test]
fn loops_reach_the_back_end_in_physical_address_spaces() {
    assert_contains(&seen(&baked("")), &["i32 @k(ptr addrspace(5)", "to ptr addrspace(13)"]);
}

#[test]
fn hardware_threads_reach_it_with_the_devices_intrinsics() {
    let module = seen(&baked("work-items = 'hardware'\nbuiltins = 'ids.ll'\nkernel-convention = 'cc 200'"));
    let expected = [
        "define cc200 void @k(ptr addrspace(5)",
        "@llvm.mycore.barrier(",
        "@__clbake_local_arguments = external",
        "atomicrmw add ptr addrspace(13)",
        // Six pointers keep the room that the front end gave them.
        "alloca [48 x i8]",
    ];
    assert_contains(&module, &expected);
}

#[test]
fn the_output_is_kept_untouched_and_made_again_only_when_the_command_changes() {
    let sandbox = baked("");
    let holds =
        |bytes: &[u8]| sandbox.read("out/libkernels.a").windows(bytes.len()).any(|part| part == bytes);
    assert!(holds(b"MARK\0$HOME; `false`"));
    bake(&sandbox);
    assert_eq!(sandbox.read("my core/runs").len(), 1);
    write_script(&sandbox, "my core/my llc", &BACKEND.replace("MARK", "NEXT"));
    bake(&sandbox);
    assert!(holds(b"NEXT\0") && !holds(b"MARK\0"));
    assert_contains(&String::from_utf8(sandbox.read("out/kernels.d")).unwrap(), &["my\\ llc"]);
    // The application must then bring the driver.
    sandbox.write("app.c", "int clGetPlatformIDs(); int main(void) { return clGetPlatformIDs(0, 0, 0); }");
    sandbox.command("cc").args(["app.c", "out/libkernels.a"]).fails_saying(&["clbake_driver_mycore"]);
}

#[test]
fn a_devices_header_and_builtins_reach_programs_on_the_cpu_too() {
    let sandbox = Sandbox::new();
    let cpu = clbake_harness::host_device();
    sandbox.write(
        "cpu.toml",
        format!("base = '{cpu}'\nheader = 'own.h'\nbuiltins = 'own.cl'\nwork-items = 'loop'"),
    );
    sandbox.write("own.h", "int twice(int x);").write("own.cl", "int twice(int x) { return 2 * x; }");
    sandbox.write("k.cl", "kernel void k(global int *p) { p[get_global_id(0)] = twice(p[0]); }");
    assert_contains(&sandbox.bake(&["k.cl", "--device", "cpu.toml", "--remarks"]).stdout, &["width 1\n"]);
    sandbox
        .write("own.cl", "")
        .clbake(&["build", "k.cl", "--device", "cpu.toml", "-o", "out"])
        .fails_saying(&["`twice`"]);
}
