use clbake_e2e::{Run, assert_contains};

use crate::{KERNEL, app, bake_and_link, sandbox};

const MISS: &str = "failed -11\n";

#[test]
fn each_combination_hits_however_the_source_was_saved() {
    let sandbox = sandbox();
    let manifest = "[[program]]\nsource = [\"my kernels/head.cl\", \"my kernels/body.cl\"]\noptions = \"-w\"\n\
                    defines = { M = [1, 2], T = [\"char\", \"unsigned char\"] }\nlocal-sizes = [[2]]\n";
    let head = "#define N (M * (T)200)\n";
    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    sandbox.write("a project/clbake.toml", from_windows(manifest));
    sandbox
        .write("a project/my kernels/head.cl", from_windows(head))
        .write("a project/my kernels/body.cl", from_windows(KERNEL));
    bake_and_link(&sandbox, &["--manifest", "a project/clbake.toml", "--device", "x86-64-v1"]);

    sandbox.write("joined.cl", format!("{head}{KERNEL}\n\0"));
    for (options, result) in [
        ("-w -DM=1 -DT=char", "-168\n"),
        ("-D T=char -D M=2 -w -I anywhere", "-336\n"),
        ("-DM=2 -w -DT=\"unsigned char\"", "1200\n"),
    ] {
        assert_eq!(app(&sandbox, &["build", "joined.cl", options, "run"]), result);
    }
    assert_eq!(app(&sandbox, &["binary", "out/binaries/body-M=1-T=unsigned_char.bin", "run"]), "600\n");
}

#[test]
fn a_miss_says_which_case_it_is_and_gives_the_cure() {
    let sandbox = sandbox();
    bake_and_link(&sandbox, &["k.cl", "--options", "-D N=1"]);
    sandbox.write("other.cl", KERNEL.replace('*', " *"));
    let missed =
        sandbox.command("./app").args(["build", "other.cl", "-DN=1", "build", "k.cl", "-DN='a'"]).succeeds();
    let [_, unknown, other_options] = missed.stdout.split(MISS).collect::<Vec<_>>()[..] else {
        panic!("{missed:?}")
    };
    assert_contains(unknown, &["unknown source", "bundle `kernels`", "clbake record"]);
    assert_contains(other_options, &["other options", "\"-DN=1\"", "options = \"-DN='a'\""]);
    assert_eq!(missed.stderr.lines().count(), 1, "{}", missed.stderr);
    assert_eq!(app(&sandbox, &["build", "k.cl", "-O3"]).lines().next(), Some("failed -43"));

    let cure = other_options.split('`').find(|text| text.starts_with("clbake build 'k.cl'")).unwrap();
    sandbox
        .command("sh")
        .args(["-c", &cure.replacen("clbake", "\"$0\"", 1)])
        .arg(clbake_e2e::clbake_path())
        .succeeds();
    sandbox.cc(&["host.c", "out/libkernels.a"]);
    assert_eq!(app(&sandbox, &["build", "k.cl", "-DN='a'", "run"]), "291\n");
}

#[test]
fn a_miss_in_a_bundle_for_other_devices_says_so() {
    let sandbox = sandbox();
    sandbox.write("other.cl", KERNEL.replace('*', " *"));
    bake_and_link(&sandbox, &["k.cl", "--options", "-DN=1"]);
    let second =
        ["build", "other.cl", "--options", "-DN=1", "--name", "two", "--device", "x86-64-v1", "-o", "second"];
    sandbox.clbake(&second).succeeds();
    sandbox.cc(&["host.c", "out/libkernels.a", "-Wl,-u,clbake_bundle_two", "second/libtwo.a"]);
    assert_contains(
        &app(&sandbox, &["build", "other.cl", "-DN=1"]),
        &["bundle `two`, which is for other devices", "same --device"],
    );
}

#[test]
fn a_header_that_changed_never_gives_stale_code() {
    let sandbox = sandbox();
    sandbox.write("inc/n.h", "#pragma once\n#define INNER \"sub/inner.h\"\n#include INNER\n");
    sandbox.write(
        "inc/sub/inner.h",
        "#include \"../n.h\"\n#if __has_include(<extra.h>)\n#define N 9\n#else\n#define N 2\n#endif\n",
    );
    bake_and_link(&sandbox, &["with_header.cl", "--options", "-I inc"]);
    let run = |options| app(&sandbox, &["build", "with_header.cl", options, "run"]);
    let rename = |from, to| std::fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
    assert_eq!(run("-Iinc"), "6\n");

    rename("inc", "moved");
    assert_eq!(run("-I inc"), "6\n");
    assert_eq!(run("-I moved"), "6\n");
    assert_contains(&run("-I nowhere"), &[MISS, "`n.h` is absent"]);
    sandbox.write("moved/extra.h", "");
    assert_contains(&run("-I moved"), &[MISS, "`extra.h` differs"]);
    sandbox.write("moved/sub/inner.h", "#define N 5\n");
    assert_contains(&run("-I moved"), &[MISS, "`sub/inner.h` differs"]);
    sandbox.write("n.h", "#define N 7\n");
    assert_contains(&run("-I inc"), &[MISS, "`n.h` differs"]);
}

#[test]
fn a_binary_outlives_a_rebake_and_an_unknown_one_is_invalid() {
    let sandbox = sandbox();
    bake_and_link(&sandbox, &["k.cl", "--options", "-DN=2"]);
    app(&sandbox, &["build", "k.cl", "-DN=2", "save", "saved.bin"]);
    assert_eq!(sandbox.read("saved.bin"), sandbox.read("out/binaries/k.bin"));
    bake_and_link(&sandbox, &["k.cl", "--options", "-DN=2", "--device", "x86-64-v1", "--gang-width", "1"]);
    assert_eq!(app(&sandbox, &["binary", "saved.bin", "run"]), "6\n");
    bake_and_link(&sandbox, &["k.cl", "--options", "-DN=3", "--device", "x86-64-v1"]);
    assert_eq!(app(&sandbox, &["binary", "saved.bin", "binary", "k.cl"]), "failed -42\nfailed -42\n");
}

#[test]
fn bundles_link_together_and_a_disagreement_names_both() {
    let sandbox = sandbox();
    sandbox.write("one/n.h", "#define N 1\n").write("two/n.h", "#define N 2\n");
    for (name, options) in [("one", "-DN=1"), ("two", "-DN=2")] {
        let manifest = format!(
            "[[program]]\nsource = \"k.cl\"\noptions = \"{options}\"\n[[program]]\nsource = \"k.cl\"\noptions = \"-DN=5\"\n\
             [[program]]\nsource = \"with_header.cl\"\ninclude-dirs = [\"{name}\"]\n"
        );
        sandbox.write("clbake.toml", manifest).bake(&["--name", name, "--device", "x86-64-v1"]);
    }
    let mut pkg_config = sandbox.command("pkg-config");
    let flags =
        pkg_config.env("PKG_CONFIG_PATH", "out").args(["--cflags", "--libs", "one", "two"]).succeeds().stdout;
    for linker in ["-fuse-ld=bfd", "-fuse-ld=gold"] {
        sandbox.cc(&["host.c", linker, "-Wl,--gc-sections"]
            .into_iter()
            .chain(flags.split_whitespace())
            .collect::<Vec<_>>());
        let runs = ["-DN=1", "-DN=2", "-DN=5"].map(|options| ["build", "k.cl", options, "run"]);
        assert_eq!(app(&sandbox, runs.as_flattened()), "3\n6\n15\n");
    }
    assert_contains(&app(&sandbox, &["build", "with_header.cl", ""]), &[MISS, "`one` and `two` disagree"]);
    assert_eq!(app(&sandbox, &["build", "with_header.cl", "-Itwo", "run"]), "6\n");
    assert_eq!(sandbox.inspect("app").as_array().unwrap().len(), 2);
}

#[test]
fn headers_are_found_by_any_spelling_of_their_path() {
    let sandbox = sandbox();
    let absolute = sandbox.path("top.h").to_str().unwrap().to_owned();
    sandbox
        .write("top.h", "#pragma once\nconstant int top = 4;\n")
        .write("real/it's \\ here.h", "#define N top\n");
    sandbox.write("real/inc/.keep", "").write("work/.keep", "");
    std::os::unix::fs::symlink("../real/inc", sandbox.path("work/linked")).unwrap();
    let includes = format!("#include \"../top.h\"\n#include \"{absolute}\"\n#include <../it's \\ here.h>\n");
    sandbox.write("work/k.cl", includes + KERNEL);
    let options = "-I / -I /usr -I .. -I linked";
    let mut bake = sandbox.clbake(&["build", "k.cl", "--options", options, "-o", "../out"]);
    bake.current_dir(sandbox.path("work")).succeeds();
    sandbox.cc(&["host.c", "out/libkernels.a"]);
    let mut run = sandbox.command("./app");
    assert_eq!(
        run.current_dir(sandbox.path("work")).args(["build", "k.cl", options, "run"]).succeeds().stdout,
        "12\n"
    );
}

#[test]
fn a_program_may_be_for_some_devices_alone() {
    let sandbox = sandbox();
    sandbox.write("single.toml", "base = 'x86-64-v1'\nname = 'single'\nextensions = []");
    let manifest =
        "devices = ['single.toml', 'x86-64-v1']\n[[program]]\nsource = 'k.cl'\noptions = '-DN=(double)2'\n";
    sandbox
        .write("clbake.toml", manifest)
        .clbake(&["build", "-o", "out"])
        .fails_saying(&["may-fail-on = [\"single\"]"]);
    bake_and_link(sandbox.write("clbake.toml", format!("{manifest}may-fail-on = ['single']")), &[]);
    assert_contains(
        &app(&sandbox, &["build", "k.cl", "-DN=(double)2"]),
        &[MISS, "does not compile for this device"],
    );
    let verify = || sandbox.clbake(&["verify", "out/libkernels.a", "--manifest", "clbake.toml"]);
    verify().succeeds();
    sandbox.write("clbake.toml", manifest);
    verify().fails_saying(&["`may-fail-on` for single"]);
}
