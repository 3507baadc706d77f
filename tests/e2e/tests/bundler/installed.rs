use std::fs;

use clbake_e2e::{Run, assert_contains, clbake_path, shared_cache};

use crate::sandbox;

#[test]
fn a_prefix_with_runtimes_bakes_with_no_cargo_and_no_home() {
    const TARGET: &str = "thumbv7em-none-eabihf";
    let sandbox = sandbox();
    fs::create_dir_all(sandbox.path("prefix/bin")).unwrap();
    // A child of another test could hold the copy open for writing, were it made in this process.
    sandbox.command("cp").args([clbake_path(), "prefix/bin/clbake".as_ref()]).succeeds();
    let bare = |arguments: &[&str]| {
        let mut command = sandbox.command("./prefix/bin/clbake");
        command.args(arguments).env_clear().env("PATH", "/nonexistent").env("HOME", "/dev/null");
        command.envs(std::env::vars_os().filter(|(name, _)| name == "LLVM_SYS_221_PREFIX"));
        command
    };
    let bake = ["build", "k.cl", "--options", "-DN=1", "--target", TARGET, "-o", "bare"];
    bare(&bake).fails_saying(&["is built with Rust"]);
    let report = bare(&["doctor", "--target", TARGET]).exits_with(1).stdout;
    assert_contains(
        &report,
        &[&format!("FAILED {TARGET}"), "rustup", "absent verilator", "apt-get install verilator"],
    );

    let mut install = sandbox.command("./prefix/bin/clbake");
    install.args(["install-files", "--runtimes", TARGET, "--cache-dir"]).arg(shared_cache()).succeeds();
    assert_contains(&bare(&["doctor", "--target", TARGET]).succeeds().stdout, &["ok     a trial bake"]);
    bare(&bake).env_remove("HOME").succeeds();
    sandbox.bake(&bake[1..6]);
    assert!(sandbox.read("bare/libkernels.a") == sandbox.read("out/libkernels.a"));

    let runtime = format!("prefix/lib/clbake/{TARGET}.export");
    sandbox.write(&runtime, &sandbox.read(&runtime)[..1000]);
    bare(&bake).fails_saying(&[&runtime, "install clbake again"]);
}

#[test]
fn completions_and_manual_pages_know_the_options() {
    let sandbox = sandbox();
    sandbox.clbake(&["install-files", "prefix"]).succeeds();
    let script = sandbox.clbake(&["completions", "bash"]).succeeds().stdout;
    assert_eq!(script.as_bytes(), sandbox.read("prefix/share/bash-completion/completions/clbake"));
    let complete =
        "COMP_WORDS=(clbake build --mani) COMP_CWORD=2; _clbake clbake --mani build; echo $COMPREPLY";
    assert_eq!(sandbox.command("bash").args(["-c", &(script + complete)]).succeeds().stdout, "--manifest\n");
    assert_contains(&sandbox.clbake(&["man"]).succeeds().stdout, &[".TH clbake 1", "clbake\\-verify(1)"]);
    let page = sandbox.read("prefix/share/man/man1/clbake-build.1");
    assert_contains(str::from_utf8(&page).unwrap(), &["\\-\\-recording"]);
}
