use std::process::Command;
use std::time::Duration;
use std::{env, fs, thread};

use clbake_e2e::{Run, Sandbox, assert_contains, clbake_path, repository};

use crate::{KERNEL, app, sandbox};

/// As a CI server or Windows might name it.
const ROOT: &str = "label=linux (é)";

/// A program that finds the command under test, and the files that it installed in `prefix`.
fn tool(sandbox: &Sandbox, folder: &str, words: &[&str]) -> Command {
    let inherited = env::var_os("PATH").unwrap();
    let path = [clbake_path().parent().unwrap().to_owned()].into_iter().chain(env::split_paths(&inherited));
    let mut command = sandbox.command(words[0]);
    command.args(&words[1..]).current_dir(sandbox.path(folder)).env("PATH", env::join_paths(path).unwrap());
    command.env("CMAKE_PREFIX_PATH", sandbox.path("prefix")).env_remove("MAKEFLAGS");
    command
}

fn rebuilds_when_it_must_and_only_then(
    root: &str,
    example: &str,
    configure: &[&str],
    build: &[&str],
    archive: &str,
) {
    let sandbox = Sandbox::new();
    sandbox.clbake(&["install-files", "prefix"]).succeeds();
    let original = |path: &str| fs::read_to_string(repository().join("examples").join(path)).unwrap();
    for path in [example, "c/from_source.c", "c/saxpy.h"] {
        sandbox.write(&format!("{root}/{path}"), original(path));
    }
    let (kernel, header) = (format!("{root}/saxpy.cl"), format!("{root}/tuning.h"));
    let source = format!("#include \"tuning.h\"\n{}", original("saxpy.cl"));
    sandbox.write(&kernel, &source).write(&header, "// first\n");
    let folder = &format!("{root}/{}", example.split('/').next().unwrap());
    tool(&sandbox, folder, configure).succeeds();

    let dates = || {
        tool(&sandbox, folder, build).succeeds();
        // From the header's folder, so that a stale bundle misses.
        let mut saxpy = sandbox.command(sandbox.path(folder).join("build/saxpy"));
        assert_contains(
            &saxpy.current_dir(sandbox.path(root)).succeeds().stdout,
            &["1048576 of 1048576 right"],
        );
        // Longer than a tick of the clock that dates files.
        thread::sleep(Duration::from_millis(20));
        [archive, "build/saxpy"]
            .map(|path| sandbox.path(folder).join(path).metadata().unwrap().modified().unwrap())
    };
    let mut last = dates();
    for (path, text) in [(&header, "// second\n".to_owned()), (&kernel, source + "// more\n")] {
        sandbox.write(&format!("{root}/unrelated.h"), &text);
        assert_eq!(dates(), last);
        sandbox.write(path, text);
        let now = dates();
        assert!(now[0] > last[0] && now[1] > last[1], "{path}");
        last = now;
    }
}

fn with_cmake(root: &str, generator: &str) {
    let (configure, build) = (["cmake", "-G", generator, "-B", "build"], ["cmake", "--build", "build"]);
    let archive = "build/kernels.clbake/libkernels.a";
    rebuilds_when_it_must_and_only_then(root, "cmake/CMakeLists.txt", &configure, &build, archive);
}

#[test]
fn cmake_with_ninja() {
    with_cmake(ROOT, "Ninja");
}

#[test]
fn cmake_with_make() {
    with_cmake("my project é", "Unix Makefiles");
}

#[test]
fn meson() {
    let (configure, build) = (["meson", "setup", "build"], ["ninja", "-C", "build"]);
    rebuilds_when_it_must_and_only_then(ROOT, "meson/meson.build", &configure, &build, "build/libkernels.a");
}

#[test]
fn make() {
    rebuilds_when_it_must_and_only_then(
        ROOT,
        "make/Makefile",
        &["true"],
        &["make", "-j2"],
        "build/libkernels.a",
    );
}

#[test]
fn cmake_links_two_bundles_and_sees_new_options() {
    let sandbox = sandbox();
    sandbox.clbake(&["install-files", "prefix"]).succeeds();
    sandbox.write("n.h", "#define N 1\n");
    sandbox.write(
        "k/clbake.toml",
        "devices = ['x86-64-v1']\n[[program]]\nsource = '../with_header.cl'\ninclude-dirs = ['..']\n",
    );
    for n in [2, 3] {
        let options = format!("-DN={n} -DTEXT=a;b");
        let project = format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(two C)\nfind_package(clbake REQUIRED)\n\
             clbake_add_bundle(first MANIFEST k/clbake.toml)\n\
             clbake_add_bundle(se-cond SOURCES k.cl OPTIONS \"{options}\" DEVICES x86-64-v1)\n\
             add_executable(app host.c)\ntarget_link_libraries(app first se-cond)\n"
        );
        tool(sandbox.write("CMakeLists.txt", project), "", &["cmake", "."]).succeeds();
        tool(&sandbox, "", &["make"]).succeeds();
        let printed =
            app(&sandbox, &["build", "with_header.cl", "", "run", "build", "k.cl", &options, "run"]);
        assert_eq!(printed, format!("3\n{}\n", 3 * n));
    }
}

#[test]
fn an_unchanged_project_finds_the_output_as_opencl() {
    let sandbox = sandbox();
    sandbox.bake(&["k.cl", "--options", "-DN=1", "--device", "x86-64-v1"]);
    let project = "cmake_minimum_required(VERSION 3.16)\nproject(plain C)\nfind_package(OpenCL 3.0 REQUIRED)\n\
                   add_executable(app host.c)\ntarget_link_libraries(app OpenCL::OpenCL)\n";
    let root = format!("-DOpenCL_ROOT={}", sandbox.path("out").display());
    tool(sandbox.write("CMakeLists.txt", project), "", &["cmake", &root, "."]).succeeds();
    tool(&sandbox, "", &["make"]).succeeds();
    assert_eq!(app(&sandbox, &["device", "build", "k.cl", "-DN=1", "run"]), "x86-64-v1 4096\n3\n");
    sandbox.cc(&["host.c", "-Lout", "-lOpenCL"]);
    assert_eq!(app(&sandbox, &["device"]), "x86-64-v1 4096\n");
}

#[test]
fn two_bundles_and_another_rust_library_link_with_every_linker() {
    let sandbox = sandbox();
    sandbox.write("other.cl", KERNEL.replace('N', "5"));
    sandbox.bake(&["k.cl", "--options", "-DN=1", "--device", "x86-64-v1"]);
    sandbox.bake(&["other.cl", "--name", "other", "--device", "x86-64-v1"]);
    let library =
        "#[unsafe(no_mangle)] extern \"C\" fn greet() { println!(\"{}\", vec![\"Rust\"; 2].join(\"+\")) }";
    let rustc = ["--edition=2024", "--crate-type=staticlib", "greet.rs"];
    sandbox.write("greet.rs", library).command("rustc").args(rustc).succeeds();
    sandbox.write(
        "first.c",
        "void greet(void);\n__attribute__((constructor)) static void first(void) { greet(); }\n",
    );
    let mut flags = sandbox.command("pkg-config");
    let flags = flags.args(["--libs", "kernels", "other"]).env("PKG_CONFIG_PATH", "out").succeeds().stdout;
    let ours: Vec<_> = flags.split_whitespace().collect();
    assert!(ours.contains(&"-Wl,--gc-sections"));
    for (compiler, linker, libraries) in [
        ("gcc", "-fuse-ld=bfd", [&ours[..], &["libgreet.a"]]),
        ("gcc", "-fuse-ld=bfd", [&["libgreet.a"], &ours[..]]),
        ("clang-22", "-fuse-ld=lld", [&ours[..], &["libgreet.a"]]),
        ("clang-22", "-fuse-ld=lld", [&["libgreet.a"], &ours[..]]),
    ] {
        sandbox.cc_with(
            compiler,
            &[&["-O1", "-flto", linker, "host.c", "first.c"], &libraries.concat()[..]].concat(),
        );
        let printed = app(&sandbox, &["build", "k.cl", "-DN=1", "run", "build", "other.cl", "", "run"]);
        assert_eq!(printed, "Rust+Rust\n3\n15\n", "{linker}");
    }
}
