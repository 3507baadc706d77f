//! Device files, back ends and drivers that are wrong.

use clbake_e2e::{Run, Sandbox};

use crate::back_ends::write_script;
use crate::with_new_device;

#[track_caller]
fn refuses(sandbox: &Sandbox, keys: &str, words: &[&str]) {
    sandbox.write("k.cl", "kernel void k(global int *p) { *p = 1; }").write("bad.toml", keys);
    sandbox.clbake(&["build", "k.cl", "--device", "bad.toml", "-o", "out"]).fails_saying(words);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_missing_or_contradictory_key_is_named() {
    let sandbox = with_new_device();
    let alone = "name = 'x'\ntriple = 'x-unknown-none'\ncpu = 'x'\n";
    refuses(
        &sandbox,
        &format!("{alone}backend = ['cp', '{{input}}', '{{output}}']"),
        &["`backend` is for a device with a driver", "bad.toml"],
    );
    refuses(
        &sandbox,
        &format!("{alone}[driver]\nname = 'x'"),
        &["LLVM does not know the triple", "`data-layout`"],
    );
    refuses(
        &sandbox,
        &format!("{alone}data-layout = 'e'\n[driver]\nname = 'x'"),
        &["takes no `data-layout`"],
    );
    refuses(&sandbox, &format!("{alone}[driver]"), &["`[driver]` needs a `name`"]);

    sandbox.write("empty.cl", "").write("wrong.cl", "int f(").write("wrong.ll", "define nonsense");
    sandbox.write("barrier.cl", "void __clbake_barrier(void) {}");
    for (keys, named) in [
        ("work-items = 'threads'", "`vector`, `loop`, `hardware`"),
        ("work-items = 'vector'", "needs a vector unit"),
        ("work-items = 'hardware'", "needs `builtins`"),
        ("work-items = 'hardware'\nbuiltins = 'empty.cl'", "do not define `__clbake_local_id`"),
        ("builtins = 'barrier.cl'", "which clbake's own loops answer"),
        ("builtins = 'wrong.cl'", "wrong.cl:1:"),
        ("builtins = 'wrong.ll'", "are not LLVM IR"),
        ("builtins = 'absent.cl'", "absent.cl"),
        ("data-layout = 'e-p:sixty'", "`data-layout` is wrong"),
        ("data-layout = 'E-p:64:64'", "big-endian"),
        ("data-layout = 'e-p:32:32'", "`address-bits` is 64"),
        ("address-spaces = { private = 5 }", "puts the stack in address space 0"),
        ("address-spaces = { shared = 3 }", "unknown field `shared`"),
        ("kernel-convention = 'mine'", "no calling convention `mine`"),
        ("backend = []", "empty command"),
        ("backend = ['true', '{input}']", "never names `{output}`"),
        ("backend = ['./absent', '{input}', '{output}']", "cannot find `./absent`"),
        ("[limits]\nimages = true", "has no images"),
        ("[limits]\nlockstep = 32", "`lockstep`"),
        ("[driver]\nname = 'other'", "do not define `clbake_driver_other`"),
        ("[driver]\nsources = ['k.cl']", "is no .c, .o or .a file"),
        ("[driver]\nlibraries = ['m -lc']", "no library's name"),
        ("[driver.blobs]\nfirmware = 'absent.bin'", "absent.bin"),
    ] {
        refuses(&sandbox, &format!("base = 'mine/mine.toml'\n{keys}"), &[named]);
    }
    sandbox.clbake(&["new-device", "../up"]).fails_saying(&["cannot name a device"]);
}

#[test]
fn a_back_end_that_fails_hangs_or_writes_nothing_is_named_with_its_output() {
    let sandbox = with_new_device();
    let keys = "base = 'mine/mine.toml'\nbackend = ['./llc', '{input}', '{output}']\nbackend-seconds = 2";
    for (script, named) in [
        ("exit 3", "failed with exit status: 3"),
        ("kill -SEGV $$", "SIGSEGV"),
        ("", "wrote nothing"),
        ("exec sleep 1000", "did not end within 2 s"),
    ] {
        write_script(&sandbox, "llc", &format!("#!/bin/sh\necho its own words >&2\n{script}\n"));
        refuses(&sandbox, keys, &["`llc`, the back end of `mine`", named, "its own words"]);
    }
    // A failure may pass, so it is not kept.
    write_script(&sandbox, "llc", "#!/bin/sh\ncp ready \"$2\"\n");
    refuses(&sandbox, keys, &["ready"]);
    sandbox.write("ready", "code").bake(&["k.cl", "--device", "bad.toml"]);
}

#[test]
fn a_driver_that_does_not_compile_or_is_of_another_version_is_refused() {
    let sandbox = with_new_device();
    let driver = String::from_utf8(sandbox.read("mine/driver.c")).unwrap();
    for (version, named) in
        [("2", "built for version 2 of the driver interface"), ("NO_SUCH_NAME", "NO_SUCH_NAME")]
    {
        sandbox.write("mine/driver.c", driver.replace("CLBAKE_DRIVER_VERSION", version));
        refuses(&sandbox, "base = 'mine/mine.toml'", &["the driver `mine`", named]);
    }
}

#[test]
fn a_driver_for_another_processor_is_refused() {
    let sandbox = with_new_device();
    let mut bake =
        sandbox.clbake(&["build", &crate::path_of("examples/saxpy.cl"), "--device", "mine/mine.toml"]);
    bake.args(["-o", "out"])
        .env("CC", "riscv64-linux-gnu-gcc")
        .fails_saying(&["compiled for Riscv64", "set CC"]);
}
