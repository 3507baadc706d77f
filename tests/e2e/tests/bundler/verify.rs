use std::fs;

use clbake_e2e::{Run, Sandbox, assert_contains, clbake_path};

use crate::{KERNEL, app, bake_and_link, sandbox};

const MANIFEST: &str = "devices = ['board.toml']\n\
    [[program]]\nsource = 'k.cl'\ndefines = { N = [1, 2] }\nlocal-sizes = [[2]]\n\
    [[program]]\nsource = 'with_header.cl'\ninclude-dirs = ['first', 'second']\n";

fn project() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("clbake.toml", MANIFEST).write("board.toml", "name = 'board'\nbase = 'x86-64-v1'\n");
    sandbox.write("first/other.h", "").write("second/n.h", "#include \"more.h\"\n");
    sandbox.write("second/more.h", "#define N 1\n");
    bake_and_link(&sandbox, &[]);
    sandbox
}

#[test]
fn verify_names_the_input_that_differs_and_runs_no_compiler() {
    let sandbox = project();
    sandbox.command("objcopy").args(["-O", "binary", "app", "raw.bin"]).succeeds();
    let verify = |artifact| sandbox.clbake(&["verify", artifact, "--manifest", "clbake.toml"]);
    sandbox.write("k.cl", format!("\u{feff}{}", KERNEL.replace('\n', "\r\n")));
    for artifact in ["out/libkernels.a", "app", "raw.bin"] {
        assert_contains(&verify(artifact).succeeds().stdout, &["is intact", "was built from these sources"]);
    }
    let mut traced = sandbox.command("strace");
    traced.args(["-f", "-e", "trace=execve"]).arg(clbake_path()).args(verify("app").get_args());
    assert_eq!(traced.succeeds().stderr.matches("execve(").count(), 1);

    let edited = |old, new| MANIFEST.replace(old, new);
    let cases = [
        ("k.cl", KERNEL.replace('*', "* "), "k.cl differs"),
        ("second/more.h", "#define N 2\n".into(), "second/more.h differs"),
        ("first/n.h", "#define N 1\n".into(), "first/n.h differs"),
        (
            "board.toml",
            "name = 'board'\nbase = 'x86-64-v3'\n".into(),
            "board.toml, or a file that it names, differs",
        ),
        ("clbake.toml", edited("[1, 2]", "[1, 2, 3]"), "k.cl with `-DN=3` is not in it"),
        ("clbake.toml", edited("[1, 2]", "[1]"), "it also holds k.cl with `-DN=2`"),
        ("clbake.toml", edited("[[2]]", "[[4]]"), "the `local-sizes` differ"),
        ("clbake.toml", edited("local-", "contract = false\nlocal-"), "was baked with `contract = true`"),
        ("clbake.toml", edited("'board.toml'", "'x86-64'"), "its devices are `board`, not `x86-64`"),
        (
            "clbake.toml",
            edited("devices", "target = 'aarch64-linux'\ndevices"),
            "not aarch64-unknown-linux-gnu",
        ),
        ("clbake.toml", edited(", 'second'", ""), "the header n.h is missing"),
    ];
    for (path, text, difference) in cases {
        let old = fs::read(sandbox.path(path));
        sandbox.write(path, text);
        let told = verify("raw.bin").fails_saying(&["was not built from these sources", difference]).stderr;
        assert!(told.lines().count() <= 4, "{told}");
        match old {
            Ok(old) => _ = sandbox.write(path, old),
            Err(_) => fs::remove_file(sandbox.path(path)).unwrap(),
        }
    }
    verify("raw.bin").succeeds();
    verify("raw.bin").arg("-g").fails_saying(&["it was baked without `-g`"]);
    sandbox.bake(&["--checked"]);
    verify("out/libkernels.a").fails_saying(&["it was baked with `--checked`"]);
    verify("out/libkernels.a").arg("--checked").succeeds();
}

#[test]
fn verify_names_a_changed_member_and_minds_no_ranlib() {
    let sandbox = sandbox();
    bake_and_link(&sandbox, &["k.cl", "--options", "-DN=1", "--device", "x86-64-v1"]);
    let archive = sandbox.read("out/libkernels.a");
    let after = |tool: &str, arguments: &[&str]| {
        sandbox.write("copy.a", &archive).command(tool).args(arguments).succeeds();
        sandbox.clbake(&["verify", "copy.a"])
    };
    after("ranlib", &["copy.a"]).succeeds();
    after("ar", &["d", "copy.a", "runtime.o"]).fails_saying(&["copy.a is damaged or was altered"]);
    after("ar", &["q", "copy.a", "k.cl"]).fails_saying(&["\"k.cl\" is not one that was baked"]);
    after("strip", &["--strip-unneeded", "copy.a"]).fails_saying(&["lost its seal"]);

    let mut changed = archive.clone();
    changed[archive.len() / 2] ^= 4;
    sandbox
        .write("copy.a", changed)
        .clbake(&["verify", "copy.a"])
        .fails_saying(&["runtime.o does not match"]);
    let executable = sandbox.read("app");
    sandbox
        .write("cut", &executable[..executable.len() - 100])
        .clbake(&["verify", "cut"])
        .fails_saying(&["cut short"]);
}

#[test]
fn no_cut_or_flipped_bit_leaves_a_binary_valid() {
    let sandbox = sandbox();
    bake_and_link(&sandbox, &["k.cl", "--options", "-DN=1", "--device", "x86-64-v1"]);
    let binary = sandbox.read("out/binaries/k.bin");
    let flipped = (0..8 * binary.len()).map(|bit| {
        let mut changed = binary.clone();
        changed[bit / 8] ^= 1 << (bit % 8);
        changed
    });
    let resized =
        (1..binary.len()).map(|length| binary[..length].to_vec()).chain([[&binary[..], &[0]].concat()]);
    let mut actions = Vec::new();
    for (index, changed) in flipped.chain(resized).enumerate() {
        sandbox.write(&format!("{index}.bin"), changed);
        actions.extend(["binary".to_owned(), format!("{index}.bin")]);
    }
    let actions: Vec<_> =
        actions.iter().map(String::as_str).chain(["binary", "out/binaries/k.bin", "run"]).collect();
    // -42 is CL_INVALID_BINARY.
    assert_eq!(app(&sandbox, &actions), "failed -42\n".repeat(9 * binary.len()) + "3\n");
}

#[test]
fn options_are_checked_with_no_source_named() {
    let sandbox = sandbox();
    sandbox.bake(&["k.cl", "--options", "-DN=1", "--device", "x86-64-v1"]);
    let verify = |device| sandbox.clbake(&["verify", "out/libkernels.a", "--device", device]);
    verify("x86-64-v1").succeeds();
    verify("x86-64-v3").fails_saying(&["not built with these options", "x86-64-v3"]);
}
