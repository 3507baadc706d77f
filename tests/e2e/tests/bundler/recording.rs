use std::fs;
use std::process::Stdio;

use clbake_e2e::{Finished, Run, Sandbox, assert_contains};

use crate::{app, bake_and_link, sandbox, tree};

/// A sandbox whose `./app` is linked to the system's loader.
fn with_app() -> Sandbox {
    let sandbox = sandbox();
    sandbox.cc(&["host.c", "-lOpenCL"]);
    sandbox
}

#[track_caller]
fn record(sandbox: &Sandbox, options: &[&str], actions: &[&str]) -> Finished {
    sandbox.clbake(&["record", "-o", "recorded"]).args(options).args(["--", "./app"]).args(actions).succeeds()
}

/// Bakes a copy of the recording where nothing else is, and links `./app` to the result.
fn bake_elsewhere(sandbox: &Sandbox, options: &[&str]) {
    let elsewhere = Sandbox::new();
    for (path, bytes) in tree(&sandbox.path("recorded")) {
        // As git checks it out on Windows.
        let text = String::from_utf8(bytes).unwrap().replace('\n', "\r\n");
        elsewhere.write(&format!("copy/{}", path.display()), text);
    }
    elsewhere.bake(&[&["--recording", "copy"], options].concat());
    sandbox.cc(&["host.c", elsewhere.path("out/libkernels.a").to_str().unwrap()]);
}

#[test]
fn builds_failures_and_rewritten_headers_replay() {
    let sandbox = with_app();
    sandbox.write("undefined.cl", "int f(void);\nkernel void k(global int *p) { *p = f(); }");
    fs::create_dir(sandbox.path("inc")).unwrap();
    let actions = [
        &["build", "k.cl", "-DN=1", "run", "build", "k.cl", "-D N=2", "run", "build", "k.cl", "-DN=1", "run"]
            [..],
        &["write", "inc/n.h", "#define N 3", "build", "with_header.cl", "-I inc", "run"],
        &["write", "inc/n.h", "#define N 4", "build", "with_header.cl", "-I inc", "run"],
        &["build", "k.cl", "", "build", "with_header.cl", "", "build", "undefined.cl", ""],
    ]
    .concat();
    let recorded = record(&sandbox, &[], &actions);
    assert!(recorded.stdout.starts_with("3\n6\n3\n9\n12\nfailed -11\n"), "{recorded:?}");
    assert_contains(
        &recorded.stdout,
        &["<source>:2:", "undeclared identifier 'N'", "'n.h' file not found", "`f`"],
    );
    assert_contains(&recorded.stderr, &["7 programs, 7 new"]);

    let files = tree(&sandbox.path("recorded"));
    assert_eq!(files.keys().filter(|path| path.extension().unwrap() == "2x1x1").count(), 4);
    assert!(files.values().all(|text| !String::from_utf8_lossy(text).contains("clbake-test")));
    assert_contains(&record(&sandbox, &[], &actions).stderr, &["0 new"]);
    assert!(tree(&sandbox.path("recorded")) == files);

    bake_elsewhere(&sandbox, &[]);
    assert_eq!(app(&sandbox, &actions), recorded.stdout);
}

#[test]
fn compiles_libraries_and_links_replay() {
    let sandbox = with_app();
    sandbox
        .write("outer.h", "#include \"sub/inner.h\"\n#define N (twice(5) + ONE)\n")
        .write("inner.h", "int twice(int);\n#include <one.h>\n");
    sandbox.write("inc/one.h", "#define ONE 1\n").write("n.h", "#error a header program comes first\n");
    sandbox.write("twice.cl", "int twice(int x) { return 2 * x; }");
    let main = [
        "header",
        "n.h",
        "outer.h",
        "header",
        "sub/inner.h",
        "inner.h",
        "compile",
        "with_header.cl",
        "-I inc",
    ];
    let actions = [
        &main[..],
        &["link", "", "compile", "twice.cl", "", "link", "-create-library"],
        &main,
        &["link", "", "run", "save", "linked.bin", "binary", "linked.bin", "run"],
    ]
    .concat();
    let recorded = record(&sandbox, &[], &actions).stdout;
    assert!(
        recorded.starts_with("failed -17\n") && recorded.contains("twice") && recorded.ends_with("33\n33\n"),
        "{recorded}"
    );
    bake_elsewhere(&sandbox, &[]);
    assert_eq!(app(&sandbox, &actions), recorded);
}

#[test]
fn a_cached_binary_that_the_recording_lacks_is_invalid() {
    let sandbox = with_app();
    record(&sandbox, &[], &["build", "k.cl", "-DN=1", "save", "cached.bin"]);
    assert_eq!(record(&sandbox, &[], &["binary", "cached.bin", "run"]).stdout, "3\n");
    fs::remove_dir_all(sandbox.path("recorded")).unwrap();
    assert_eq!(record(&sandbox, &[], &["binary", "cached.bin", "run"]).stdout, "failed -42\n");
}

#[test]
fn many_processes_record_into_one_folder_and_a_killed_one_leaves_it_valid() {
    let sandbox = with_app();
    let script =
        "for n in 1 2 2 3; do ./app build k.cl -DN=$n run build k.cl -DN=7 run & done; wait; kill -9 $$";
    let start = || {
        let mut command = sandbox.clbake(&["record", "-o", "recorded", "--", "sh", "-c", script]);
        command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    };
    for child in [start(), start()] {
        let output = child.wait_with_output().unwrap();
        let mut results: Vec<u32> =
            str::from_utf8(&output.stdout).unwrap().lines().map(|line| line.parse().unwrap()).collect();
        results.sort_unstable();
        assert_eq!((output.status.code(), results), (Some(137), vec![3, 6, 6, 9, 21, 21, 21, 21]));
    }
    sandbox.write("recorded/programs/.unfinished", "versi").bake(&[
        "--recording",
        "recorded",
        "--device",
        "x86-64-v1",
    ]);
    assert_eq!(sandbox.inspect("out/libkernels.a")[0]["programs"].as_array().unwrap().len(), 4);
}

#[test]
fn the_device_of_another_machine_answers_while_the_host_runs() {
    let sandbox = with_app();
    sandbox.write("board.toml", "name = \"board\"\ntriple = \"aarch64-unknown-linux-gnu\"\ncpu = \"cortex-a53\"\nlimits.max-work-group-size = 32\n");
    let recorded = record(
        &sandbox,
        &["--device", "board.toml", "--report-as", "gpu"],
        &["gpu", "device", "build", "k.cl", "-DN=1", "run"],
    );
    assert_eq!(recorded.stdout, "board 32\n3\n");
}

#[test]
fn a_command_that_records_nothing_is_told_why() {
    let sandbox = with_app();
    let told = |command: &[&str], status, words| {
        assert_contains(
            &sandbox.clbake(&["record", "-o", "recorded", "--"]).args(command).exits_with(status).stderr,
            words,
        );
    };
    told(&["sh", "-c", "exit 7"], 7, &["never reached"]);
    told(&["./app", "device"], 0, &["built no program"]);
    told(&["./app", "gpu"], 3, &["--report-as gpu"]);
    told(&["./absent"], 1, &["cannot run `./absent`"]);
    sandbox
        .clbake(&["build", "--recording", "recorded", "-o", "out"])
        .fails_saying(&["holds no recorded program"]);
}

#[test]
fn misses_are_a_recording() {
    let sandbox = sandbox();
    sandbox.write("inc/n.h", "#include \"inner.h\"\n").write("inc/inner.h", "#define N 4\n");
    bake_and_link(&sandbox, &["k.cl", "--options", "-DN=1", "--device", "x86-64-v1"]);
    let actions =
        ["build", "k.cl", "-DN=2", "run", "build", "with_header.cl", "-I inc", "run", "build", "k.cl", ""];
    sandbox.command("./app").args(actions).env("CLBAKE_MISSES", "recorded").succeeds();
    fs::remove_dir_all(sandbox.path("inc")).unwrap();
    bake_elsewhere(&sandbox, &["--device", "x86-64-v1"]);
    assert_contains(&app(&sandbox, &actions), &["6\n12\nfailed -11\n", "undeclared identifier 'N'"]);
}

#[test]
fn a_damaged_or_newer_recording_is_named_and_its_text_stays_text() {
    let sandbox = with_app();
    sandbox.write("n.h", "#define N 1\n");
    record(&sandbox, &[], &["build", "with_header.cl", ""]);
    let files = tree(&sandbox.path("recorded"));
    let file = |folder| files.iter().find(|(path, _)| path.starts_with(folder)).unwrap();
    let bake_with = |folder, from: &str, to: &str, words: &[&str]| {
        let (path, text) = file(folder);
        // A program's own name would give it away before its text is looked at.
        let path = if folder == "programs" { "programs/edited.toml".as_ref() } else { path.as_path() };
        let path = format!("recorded/{}", path.display());
        sandbox.write(&path, str::from_utf8(text).unwrap().replacen(from, to, 1));
        sandbox
            .clbake(&["build", "--recording", "recorded", "-o", "out"])
            .fails_saying(&[&[&path[..]], words].concat());
        sandbox.write(&path, text);
    };
    bake_with("programs", "version = 1", "version = 2", &["newer clbake"]);
    bake_with("programs", "step", "<<<<<<< HEAD\nstep", &[":2:"]);
    bake_with("programs", "source = \"", "source = \"../", &["hexadecimal"]);
    bake_with("programs", "options = \"", "options = \"-o written", &["unknown build option `-o`"]);
    bake_with("programs", "path = \"n.h", "path = \"../written", &["'n.h' file not found"]);
    bake_with("sources", "N", "M", &["damaged"]);
    assert!(!sandbox.path("out").exists() && !sandbox.path("written").exists());
    sandbox.clbake(&["build", "--recording", ".", "-o", "out"]).fails_saying(&["not a recording"]);
}

#[test]
fn other_users_cannot_read_the_recorded_commands_environment() {
    let script = "stat -c %a \"$CLBAKE_RECORD_SESSION\"";
    assert_eq!(
        sandbox().clbake(&["record", "-o", "recorded", "--", "sh", "-c", script]).succeeds().stdout,
        "700\n"
    );
}

#[test]
fn a_device_with_narrow_addresses_can_be_recorded() {
    let for_board = record(&with_app(), &["--device", "cortex-m4f"], &["build", "k.cl", "-DN=2", "run"]);
    assert_contains(&for_board.stderr, &["build --target thumbv7em-", "--recording 'recorded' -o out`"]);
    assert_eq!(
        record(&with_app(), &["--device", "overlay"], &["build", "k.cl", "-DN=2", "run"]).stdout,
        "6\n"
    );
}

#[test]
fn programs_that_are_refused_fail_again_and_spoil_no_other() {
    let sandbox = with_app();
    sandbox.write("next.cl", "#include_next \"n.h\"").write("n.h", "");
    sandbox.write("assembly.cl", "__asm__(\".incbin \\\"k.cl\\\"\");");
    let long = format!("-DN=2 -DUNUSED={}", "x".repeat(100_000));
    let actions = ["build", "next.cl", "", "build", "assembly.cl", "", "build", "k.cl", &long, "run"];
    let first = record(&sandbox, &[], &actions).stdout;
    assert_contains(&first, &["#include_next", "inline assembly is disabled", "6\n"]);
    bake_and_link(&sandbox, &["--recording", "recorded"]);
    assert_eq!(app(&sandbox, &actions), first);
}

#[test]
fn a_run_that_lacked_a_header_does_not_spoil_one_that_had_it() {
    let (sandbox, actions) = (with_app(), ["build", "with_header.cl", "", "run"]);
    assert!(record(&sandbox, &[], &actions[..3]).stdout.starts_with("failed -11"));
    assert_eq!(record(sandbox.write("n.h", "#define N 2"), &[], &actions).stdout, "6\n");
    fs::remove_file(sandbox.path("n.h")).unwrap();
    bake_and_link(&sandbox, &["--recording", "recorded"]);
    assert_eq!(app(&sandbox, &actions), "6\n");

    let file = sandbox.path("recorded/programs").read_dir().unwrap().next().unwrap().unwrap().path();
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("options = \"", "options = \"-w")).unwrap();
    sandbox
        .clbake(&["build", "--recording", "recorded", "-o", "out"])
        .fails_saying(&["do not match its name"]);
}

#[test]
fn the_recorder_outlives_signals_and_leaves_nothing() {
    let sandbox = with_app();
    let script = "echo \"$CLBAKE_RECORD_SESSION\" >session; env --ignore-signal=CHLD ./app build k.cl -DN=2 run; \
                  kill $PPID; exec sleep 100";
    let ended = sandbox.clbake(&["record", "-o", "recorded", "--", "sh", "-c", script]).exits_with(128 + 15);
    assert_eq!(ended.stdout, "6\n");
    assert!(!sandbox.path(String::from_utf8(sandbox.read("session")).unwrap().trim_end()).exists());
}
