use std::fs;
use std::path::Path;

use clbake_e2e::{Run, Sandbox, clbake_path, repository};

use crate::{KERNEL, app, bake_and_link, sandbox, tree};

#[test]
fn folder_cores_and_environment_make_no_difference() {
    let bake = |folder: &str, jobs, order: [&str; 2], zone| {
        let sandbox = Sandbox::new();
        let stamp =
            "constant char place[] = __FILE__ __DATE__ __TIME__ __TIMESTAMP__;\n#define N place[p[0]]\n";
        sandbox.write(&format!("{folder}/inc/n.h"), stamp).write(&format!("{folder}/other/n.h"), "#error\n");
        sandbox.write(&format!("{folder}/a.cl"), format!("#include <n.h>\n{KERNEL}"));
        sandbox.write(&format!("{folder}/b.cl"), KERNEL.replace('N', "sizeof __FILE__"));
        let root = sandbox.path(folder);
        let mut build = sandbox.clbake(&["build", "--icd", "--jobs", jobs, "-o", "out", "--include-dir"]);
        build.arg(root.join("inc")).args(order.map(|name| root.join(name)));
        build.env("TZ", zone).env("CPATH", root.join("other")).succeeds();
        let mut files = tree(&sandbox.path("out"));
        // These two must name this machine's paths.
        files.retain(|path, _| path != Path::new("kernels.d") && !path.starts_with("vendors"));
        files
    };
    let first = bake("here", "1", ["a.cl", "b.cl"], "UTC");
    assert!(first == bake("some where/else", "8", ["b.cl", "a.cl"], "JST-9"));
    let archive = String::from_utf8_lossy(&first[Path::new("libkernels.a")]).into_owned();
    for path in [repository().to_str().unwrap(), "/.cargo/", "/.rustup/", "clbake-test"] {
        assert!(!archive.contains(path), "{path} is in the archive");
    }
}

#[test]
fn a_path_that_the_source_gives_itself_is_kept_whole() {
    let sandbox = sandbox();
    sandbox.write("k.cl", format!("#line 1 \"/some/where.cl\"\n{}", KERNEL.replace('N', "sizeof __FILE__")));
    bake_and_link(&sandbox, &["k.cl", "--device", "x86-64-v1"]);
    assert_eq!(app(&sandbox, &["build", "k.cl", "", "run"]), "45\n");
}

#[test]
fn a_rebuild_with_nothing_changed_starts_no_process_and_writes_no_output() {
    let sandbox = sandbox();
    sandbox.write("n.h", "#define N 1\n").bake(&["with_header.cl", "--icd"]);
    let mut traced = sandbox.command("strace");
    traced.args(["-f", "-o", "trace", "-e", "trace=execve,/^rename,utimensat"]).arg(clbake_path());
    traced.args(["build", "with_header.cl", "--icd", "-o", "out"]).succeeds();
    let trace = String::from_utf8(sandbox.read("trace")).unwrap();
    assert_eq!(trace.lines().filter(|line| line.contains('(')).count(), 1, "{trace}");
}

#[test]
fn the_cache_sees_every_change_and_survives_damage() {
    let sandbox = sandbox();
    let result = || {
        bake_and_link(
            &sandbox,
            &["with_header.cl", "--options", "-I first -I second", "--device", "x86-64-v1"],
        );
        app(&sandbox, &["build", "with_header.cl", "-I first -I second", "run"])
    };
    sandbox.write("second/n.h", "#define N 1\n");
    assert_eq!(result(), "3\n");
    sandbox.write("second/n.h", "#include \"more.h\"\n").write("second/more.h", "#define N 2\n");
    assert_eq!(result(), "6\n");
    sandbox.write("first/n.h", "#define N 3\n");
    assert_eq!(result(), "9\n");

    // Other tests share what these link to.
    for shared in ["runtime", "fpga"] {
        fs::remove_file(sandbox.path(".cache/clbake").join(shared)).unwrap();
    }
    for (path, mut bytes) in tree(&sandbox.path(".cache")) {
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(sandbox.path(".cache").join(path), bytes).unwrap();
    }
    assert_eq!(result(), "9\n");
}

#[test]
fn make_rebakes_when_a_header_changes_and_only_then() {
    let sandbox = sandbox();
    let header = "odd $(x) #1; a=b:/n.h";
    sandbox.write(header, "#define N 1\n");
    sandbox.write(
        "clbake.toml",
        "[[program]]\nsource = \"with_header.cl\"\ninclude-dirs = [\"odd $(x) #1; a=b:\"]\n",
    );
    sandbox.write(
        "Makefile",
        "out/libkernels.a:\n\t+@echo baking; \"$$BAKER\" build -o out\n-include out/kernels.d\n",
    );
    let bakes = || {
        sandbox.command("make").args(["-s", "-j3"]).env("BAKER", clbake_path()).succeeds().stdout
            == "baking\n"
    };
    assert!(bakes());
    assert!(!bakes());
    // The same text again, so the archive does not change.
    std::thread::sleep(std::time::Duration::from_millis(20));
    sandbox.write(header, "#define N 1\n");
    assert!(bakes());
    assert!(!bakes());
}
