//! The code is what a compiler would make of the headers on disk.

use std::os::unix::fs::symlink;

use clbake_e2e::{Run, Sandbox};

use crate::{KERNEL, sandbox};

/// Bakes a source that starts with `head`, and compiles only if `condition` holds after it.
fn bake(sandbox: &Sandbox, head: &str, condition: &str) -> std::process::Command {
    let check = format!("#if !({condition})\n#error wrong headers\n#endif\n#define N 1\n");
    sandbox.write("a/b/c/k.cl", format!("{head}\n{check}{KERNEL}"));
    let mut command = sandbox.clbake(&["build", "k.cl", "--device", "x86-64-v1", "-o", "out"]);
    command.current_dir(sandbox.path("a/b/c"));
    command
}

#[test]
fn equal_headers_include_their_own_neighbours() {
    let sandbox = sandbox();
    sandbox.write("a/b/c/x/own.h", "#define X").write("a/b/c/y/own.h", "#define Y");
    for all in ["#include \"own.h\"", "#pragma once\n#include \"own.h\""] {
        sandbox.write("a/b/c/x/all.h", all).write("a/b/c/y/all.h", all);
        bake(&sandbox, "#include \"x/all.h\"\n#include \"y/all.h\"", "defined X && defined Y").succeeds();
    }
}

#[test]
fn a_header_is_read_once_through_a_link() {
    let sandbox = sandbox();
    sandbox.write("a/b/c/real/once.h", "#pragma once\n#include \"own.h\"\nstruct S { int a; };");
    sandbox.write("a/b/c/real/own.h", "#define X");
    symlink("real", sandbox.path("a/b/c/link")).unwrap();
    for (first, second) in [("real", "link"), ("link", "real")] {
        let head = format!("#include \"{first}/once.h\"\n#include \"{second}/once.h\"");
        bake(&sandbox, &head, "defined X").succeeds();
    }
}

#[test]
fn headers_above_the_current_folder_stay_apart() {
    let sandbox = sandbox();
    sandbox.write("a/c.h", "#define NEAR").write("c.h", "#define FAR");
    let head = "#include \"../../c.h\"\n#include \"../../../c.h\"";
    bake(&sandbox, head, "defined NEAR && defined FAR").env("TMPDIR", "/tmp").succeeds();
}

#[test]
fn what_cannot_be_hashed_is_refused() {
    let sandbox = sandbox();
    sandbox.write("a/b/c/common.h", "#define NEAR").write("a/common.h", "#define FAR");
    sandbox.write("a/real/x.h", "#include \"../common.h\"");
    symlink("../../real", sandbox.path("a/b/c/link")).unwrap();
    bake(&sandbox, "#include \"common.h\"\n#include \"link/x.h\"", "1").fails_saying(&["linked folder"]);
    bake(&sandbox, "#include_next \"common.h\"", "1").fails_saying(&["#include_next", "use `#include`"]);
}

#[test]
fn the_build_machines_c_library_is_out_of_sight() {
    let sandbox = sandbox();
    sandbox.write("a/b/c/own.h", "#define OWN");
    let head = "#if __has_include(<stdio.h>)\n#include <stdio.h>\n#else\n#include \"own.h\"\n#endif";
    bake(&sandbox, head, "defined OWN").succeeds();
}

#[test]
fn a_devices_header_decides_what_is_included_however_it_was_saved() {
    let sandbox = sandbox();
    sandbox
        .write("n.h", "#define N 2")
        .write("k.cl", format!("#ifdef MINE\n#include \"n.h\"\n#endif\n{KERNEL}"));
    sandbox.write("mine.toml", "base = 'x86-64-v1'\nheader = 'mine.h'");
    let archives = ["#define MINE\n", "\u{feff}#define MINE\r\n"].map(|header| {
        sandbox.write("mine.h", header).bake(&["k.cl", "--device", "mine.toml"]);
        sandbox.read("out/libkernels.a")
    });
    assert!(archives[0] == archives[1]);
}
