use clbake_e2e::{Run, Sandbox, repository};

const RIGHT: &str = "saxpy on x86-64: 1048576 of 1048576 right\n";

fn example(path: &str) -> String {
    repository().join("examples").join(path).to_str().unwrap().to_owned()
}

fn baked(arguments: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("saxpy.cl", std::fs::read(example("saxpy.cl")).unwrap())
        .bake(&[&["saxpy.cl"], arguments].concat());
    sandbox
}

#[test]
fn the_c_example_needs_only_libc_and_the_runtime_opens_nothing() {
    let sandbox = baked(&[]);
    sandbox.cc(&[&example("c/from_source.c"), "out/libkernels.a"]);
    let dynamic = sandbox.command("readelf").args(["-d", "app"]).succeeds().stdout;
    let needed: Vec<_> = dynamic.lines().filter(|line| line.contains("(NEEDED)")).collect();
    assert!(needed.len() == 1 && needed[0].contains("libc.so"), "{needed:?}");

    let calls = "trace=file,process,network,memfd_create,mmap,mprotect";
    assert_eq!(
        sandbox.command("strace").args(["-f", "-o", "trace", "-e", calls, "./app"]).succeeds().stdout,
        RIGHT
    );
    // The example opens its source before it first calls OpenCL.
    let trace = String::from_utf8(sandbox.read("trace")).unwrap();
    let (_, after) = trace.split_once("\"saxpy.cl\"").unwrap();
    for line in after.lines().skip(1) {
        let is_data = (line.contains("mmap(") || line.contains("mprotect(")) && !line.contains("PROT_EXEC");
        let is_harmless =
            ["CLONE_THREAD", "AT_EMPTY_PATH", " exit", "resumed>"].iter().any(|word| line.contains(word));
        assert!(is_data || is_harmless, "{line}");
    }
}

#[test]
fn the_binary_example_runs_with_no_source() {
    let sandbox = baked(&[]);
    std::fs::remove_file(sandbox.path("saxpy.cl")).unwrap();
    sandbox.cc(&[&example("c/from_binary.c"), "out/libkernels.a"]);
    assert_eq!(sandbox.command("./app").succeeds().stdout, RIGHT);
    assert!(!sandbox.read("app").windows(13).any(|text| text == b"get_global_id"));
}

#[test]
fn the_cpp_example_runs() {
    let sandbox = baked(&[]);
    sandbox
        .command("c++")
        .args(["-Wall", "-Werror", &example("cpp/saxpy.cpp"), "out/libkernels.a"])
        .succeeds();
    assert_eq!(sandbox.command("./a.out").succeeds().stdout, RIGHT);
}

#[test]
fn the_shared_library_is_a_driver_and_stands_in_for_the_loader() {
    let sandbox = baked(&["--icd"]);
    sandbox.cc(&[&example("c/from_source.c"), "-lOpenCL"]);
    assert_eq!(sandbox.command("./app").env("OCL_ICD_VENDORS", "out/vendors").succeeds().stdout, RIGHT);
    let in_place =
        sandbox.command("./app").env("LD_LIBRARY_PATH", "out").env("OCL_ICD_VENDORS", "none").succeeds();
    assert_eq!((&in_place.stdout[..], &in_place.stderr[..]), (RIGHT, ""));
}
