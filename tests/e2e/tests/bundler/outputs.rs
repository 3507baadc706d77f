use clbake_e2e::{Run, assert_contains};

use crate::{app, bake_and_link, sandbox, tree};

#[test]
fn only_the_api_is_global() {
    let sandbox = sandbox();
    sandbox.bake(&["k.cl", "--options", "-DN=1", "--icd"]);
    for arguments in [["-g", "out/libkernels.a"], ["-D", "out/libkernels.so"]] {
        let symbols = sandbox.command("nm").args(["--defined-only", "-P"]).args(arguments).succeeds().stdout;
        assert_contains(&symbols, &["clEnqueueNDRangeKernel", "clbake_configure"]);
        for line in symbols.lines().filter(|line| !line.ends_with(':') && !line.contains(" A ")) {
            let is_opencl = line.strip_prefix("cl").is_some_and(|rest| rest.starts_with(char::is_uppercase));
            assert!(is_opencl || line.starts_with("clbake_"), "{line}");
        }
    }
    let archive = String::from_utf8_lossy(&sandbox.read("out/libkernels.a")).into_owned();
    assert!(
        !archive.contains("posix_spawn") && !archive.contains("dlopen"),
        "the recorder is in the archive"
    );
}

#[test]
fn inspect_finds_the_bundle_in_a_stripped_executable_and_a_raw_image() {
    let sandbox = sandbox();
    bake_and_link(&sandbox, &["k.cl", "--options", "-D N=1"]);
    let bundles = sandbox.inspect("out/libkernels.a");
    let program = &bundles[0]["programs"][0];
    assert_eq!((&program["name"], &program["options"]), (&"k.cl".into(), &"-DN=1".into()));
    let code = program["builds"][0]["kernels"][0]["code"].as_array().unwrap();
    assert_eq!(code.iter().map(|code| &code["variant"]).collect::<Vec<_>>(), ["v4", "v3", "baseline"]);
    assert_contains(
        &sandbox.command("nm").arg("app").succeeds().stdout,
        &[code[0]["symbol"].as_str().unwrap()],
    );

    sandbox.command("strip").arg("app").succeeds();
    sandbox.command("objcopy").args(["-O", "binary", "app", "raw.bin"]).succeeds();
    assert_eq!(sandbox.inspect("app"), bundles);
    assert_eq!(sandbox.inspect("raw.bin"), bundles);
    let digest = sandbox.command("sha256sum").arg("k.cl").succeeds().stdout;
    let text = sandbox.clbake(&["inspect", "app"]).succeeds().stdout;
    assert_contains(
        &text,
        &[&digest[..64], bundles[0]["hash"].as_str().unwrap(), "LLVM 22", "rustc 1.", "kernel k(int* p)"],
    );

    let mut image = sandbox.read("raw.bin");
    let start = image.windows(14).position(|text| text == b"\x89clbake bundle").unwrap();
    image[start + 100] ^= 1;
    sandbox.write("raw.bin", image).clbake(&["inspect", "raw.bin"]).fails_saying(&["raw.bin", "damaged"]);
}

#[test]
fn programs_with_the_same_code_share_it() {
    let sandbox = sandbox();
    sandbox.write(
        "clbake.toml",
        "[[program]]\nsource = \"k.cl\"\ndefines = { N = [1, 2], UNUSED = [1, 2, 3] }\n",
    );
    sandbox.bake(&["--device", "x86-64-v1"]);
    assert_eq!(tree(&sandbox.path("out/binaries")).len(), 6);
    let symbols = sandbox.command("nm").arg("out/libkernels.a").succeeds().stdout;
    let is_kernel = |line: &&str| line.contains(" t k.") && line.matches('.').count() == 1;
    assert_eq!(symbols.lines().filter(is_kernel).count(), 2, "{symbols}");
}

#[test]
fn outputs_of_an_earlier_bake_go_and_other_files_stay() {
    let sandbox = sandbox();
    sandbox.write("out/notes.txt", "mine").write("out/binaries/mine.bin", "mine").write("empty.cl", "");
    sandbox.bake(&["k.cl", "--options", "-DN=1", "--icd"]);
    assert_contains(&sandbox.bake(&["empty.cl"]).stderr, &["empty.cl has no kernel"]);
    let mut files = tree(&sandbox.path("out"));
    files.retain(|path, _| !path.starts_with("include/CL"));
    let files: Vec<_> = files.keys().map(|path| path.to_str().unwrap()).collect();
    let expected = ".kernels.outputs binaries/empty.bin binaries/mine.bin include/clbake.h \
                    include/clbake_driver.h include/kernels_programs.h kernels.d kernels.pc \
                    kernels_programs.rs libOpenCL.a libkernels.a notes.txt";
    assert_eq!(files.join(" "), expected);
}

#[test]
fn a_device_file_sets_the_answers_and_the_macros() {
    let sandbox = sandbox();
    sandbox.write(
        "boards/small.toml",
        "base = \"x86-64\"\nextensions = []\n[limits]\nmax-work-group-size = 64\nimages = false\n",
    );
    sandbox.write("boards/mine.toml", "name = \"mine\"\nbase = \"small.toml\"\n");
    sandbox.write("n.h", "#if defined cl_khr_fp64 || defined __IMAGE_SUPPORT__\n#define N 1\n#else\n#define N __OPENCL_VERSION__\n#endif\n");
    bake_and_link(
        &sandbox,
        &["with_header.cl", "--device", "boards/mine.toml", "--device", "x86-64-v1", "--report-as", "gpu"],
    );
    assert_eq!(app(&sandbox, &["gpu", "device", "build", "with_header.cl", "", "run"]), "mine 64\n900\n");
    let devices = &sandbox.inspect("app")[0]["devices"];
    assert_eq!([&devices[0]["type"], &devices[1]["type"], &devices[1]["name"]], ["gpu", "cpu", "x86-64-v1"]);
    assert_contains(&sandbox.clbake(&["devices"]).succeeds().stdout, &["x86-64 ", "x86-64-v4 "]);
}

#[test]
fn warnings_and_remarks_name_the_line_also_from_the_cache() {
    let sandbox = sandbox();
    sandbox.write("slow.cl", "kernel void pick(global int *p, global const int *q) {\n    1 + 1;\n    p[get_global_id(0)] = q[q[get_global_id(0)]];\n}\n");
    for _ in 0..2 {
        let baked = sandbox.bake(&["slow.cl", "--remarks", "--device", "x86-64-v3", "--gang-width", "16"]);
        assert_contains(&baked.stderr, &["slow.cl:2:7: warning:"]);
        assert_contains(&baked.stdout, &["kernel `pick`, x86-64-v3 v3: width 16", "slow.cl:3: ", "gather"]);
    }
}

#[test]
fn a_fallback_to_width_1_is_always_reported() {
    let sandbox = sandbox();
    let source =
        "kernel void spin(global int *p) { while (atomic_cmpxchg(p, 0, 1)) {} p[1]++; atomic_xchg(p, 0); }";
    let warned = sandbox.write("spin.cl", source).bake(&["spin.cl"]).stderr;
    assert_contains(&warned, &["kernel `spin` falls back to width 1: ", "spin.cl", "v4, v3, baseline"]);
    assert_eq!(warned.lines().count(), 1, "{warned}");
}

#[test]
fn what_older_drivers_warn_of_is_no_error_without_werror() {
    let sandbox = sandbox();
    sandbox.write("old.cl", "one() { return 1; }\nkernel void k(global float *p) { global float2 *q = p; size_t n = p; *q = n + one(); }");
    let warned = sandbox.bake(&["old.cl", "--device", "x86-64-v1"]).stderr;
    assert_contains(&warned, &["-Wimplicit-int", "-Wincompatible-pointer-types", "-Wint-conversion"]);
    sandbox.clbake(&["build", "old.cl", "--options", "-Werror", "-o", "out"]).fails_saying(&["3 errors"]);
}

#[test]
fn a_bundle_may_have_the_loaders_name() {
    let sandbox = sandbox();
    sandbox.bake(&["k.cl", "--options", "-DN=1", "--name", "OpenCL", "--device", "x86-64-v1"]);
    sandbox.cc(&["host.c", "-Lout", "-l:libOpenCL.a"]);
    assert_eq!(crate::app(&sandbox, &["build", "k.cl", "-DN=1", "run"]), "3\n");
}

#[test]
fn no_link_dangles_where_bundles_share_a_folder() {
    let sandbox = sandbox();
    for arguments in [&["--name=a", "--icd"][..], &["--name=b", "--icd"], &["--name=b"]] {
        sandbox.bake(&[&["k.cl", "--options", "-DN=1", "--device", "x86-64-v1"], arguments].concat());
    }
    let loader = sandbox.path("out/libOpenCL.so.1");
    assert_eq!(loader.is_symlink(), loader.exists());
}
