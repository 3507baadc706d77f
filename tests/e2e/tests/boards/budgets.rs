//! What kernels and the runtime take, and the limits on it.

use clbake_e2e::{Run, Sandbox, assert_contains};

use crate::{in_repository, link};

const KERNEL: &str = "typedef struct { float values[200]; } Table;
kernel void k(global float *p, Table table) {
    local float tile[1000];
    tile[get_local_id(0)] = table.values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    p[get_global_id(0)] = tile[7];
}";

fn bake(sandbox: &Sandbox, budget: &str, own_budget: &str) -> std::process::Command {
    let manifest = format!(
        "target = 'aarch64-linux-gnu'\nbudget = {{ {budget} }}\n[[program]]\nsource = 'k.cl'\nbudget = {{ {own_budget} }}"
    );
    sandbox.write("k.cl", KERNEL).write("clbake.toml", manifest).clbake(&["build", "-o", "out"])
}

#[test]
fn a_budget_holds_to_the_byte_that_inspect_shows() {
    let sandbox = Sandbox::new();
    bake(&sandbox, "", "").succeeds();
    let code =
        sandbox.inspect("out/libkernels.a")[0]["programs"][0]["builds"][0]["kernels"][0]["code"][0].take();
    let bytes = |what: &str| code[format!("{what}_bytes")].as_u64().unwrap();
    let symbols = sandbox.command("llvm-nm-22").args(["-P", "-td", "out/libkernels.a"]).succeeds().stdout;
    let functions = symbols.lines().filter(|line| line.starts_with(code["symbol"].as_str().unwrap()));
    let sizes = functions.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    assert_eq!(bytes("code"), sizes.sum::<u64>());
    assert!((800..4000).contains(&bytes("stack")) && bytes("scratch") >= 4000, "{code}");

    let shown = sandbox.clbake(&["inspect", "out/libkernels.a"]).succeeds().stdout;
    for what in ["code", "stack", "scratch"] {
        let (needed, limit) = (bytes(what), |bytes| format!("{what}-bytes = {bytes}"));
        assert_contains(&shown, &[&format!("{what} {needed} ")]);
        bake(&sandbox, &limit(needed), "").succeeds();
        bake(&sandbox, &limit(1), &limit(needed)).succeeds();
        let complaint = format!("kernel `k` needs {needed} bytes of {what}");
        bake(&sandbox, &limit(needed - 1), "").fails_saying(&[&complaint, "k.cl, for aarch64", "`budget`"]);
    }
}

#[test]
fn the_runtime_and_a_small_kernel_add_at_most_128_kib() {
    let (sandbox, host) = (Sandbox::new(), "examples/c/from_source.c");
    sandbox.bake(&[&in_repository("examples/saxpy.cl")]);
    sandbox.cc(&["-O1", &in_repository(host), "-lOpenCL", "-s", "-Wl,--gc-sections"]);
    let alone = sandbox.read("app").len();
    link(&sandbox, "cc", host, &["-s", "-Wl,--gc-sections"]);
    sandbox.command("./app").arg(in_repository("examples/saxpy.cl")).succeeds();
    let added = sandbox.read("app").len() - alone;
    println!("they add {added} bytes");
    assert!(added <= 128 << 10, "they add {added} bytes");
}
