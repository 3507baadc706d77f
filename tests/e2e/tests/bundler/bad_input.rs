use clbake_e2e::{Run, assert_contains};

use crate::{sandbox, tree};

#[test]
fn a_bad_kernel_is_named_and_the_last_output_stays() {
    let sandbox = sandbox();
    sandbox.bake(&["k.cl", "--options", "-DN=1", "--icd"]);
    let good = tree(&sandbox.path("out"));
    sandbox.write("broken.h", "\nint = 3;\n");
    let nested = format!("constant int deep = {}1;", "(".repeat(100_000));
    let cases: [(&str, &[&str]); _] = [
        ("kernel void k(global int *p) { *p = work_group_reduce_add(1); }", &["bad.cl:1:", "-cl-std=CL3.0"]),
        (&nested, &["bad.cl:1:", "nesting level exceeded maximum of 256"]),
        ("kernel void k() {\n    oops;\n}", &["bad.cl:2:5: error:", "oops"]),
        ("#include \"broken.h\"", &["broken.h:2:5: error:"]),
        ("#include \"absent.h\"", &["bad.cl:1:10:", "'absent.h' file not found", "--include-dir"]),
        ("#define H \"h\"\n#if __has_include(H)\n#endif", &["__has_include", "bad.cl"]),
        (
            "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\nkernel void k(global int *p) { *p = fib(*p); }",
            &["fib", "recurs", "bad.cl"],
        ),
        (
            "int elsewhere(int);\nkernel void k(global int *p) { *p = elsewhere(1); }",
            &["elsewhere", "bad.cl"],
        ),
        (
            "kernel void k(global int *p) { local int a[1 << 24]; a[p[1]] = 1; barrier(CLK_LOCAL_MEM_FENCE); *p = a[*p]; }",
            &["local memory"],
        ),
        ("kernel void k(global int *p) { int a[1 << 24]; a[p[1]] = 1; *p = a[*p]; }", &["private memory"]),
    ];
    for (source, words) in cases {
        sandbox.write("bad.cl", source).clbake(&["build", "bad.cl", "-o", "out"]).fails_saying(words);
        assert!(tree(&sandbox.path("out")) == good, "{words:?}");
    }
}

#[test]
fn another_kind_of_input_is_pointed_to_its_flag() {
    let sandbox = sandbox();
    sandbox.write("mine.toml", "").write("recorded/version", "").write("k.clcpp", "template <int> struct S;");
    for (input, cure) in [("mine.toml", "--manifest"), ("recorded", "--recording"), ("k.clcpp", "CLC++")] {
        sandbox.clbake(&["build", input, "-o", "out"]).fails_saying(&[input, cure]);
    }
}

#[test]
fn only_opencl_options_reach_clang() {
    let sandbox = sandbox();
    for option in ["-Xclang", "-fplugin=x.so", "-o", "-include", "@more", "-MF", "-cl-ext=+all"] {
        let options = format!("-DN=1 {option} written");
        sandbox
            .clbake(&["build", "k.cl", "--options", &options, "-o", "out"])
            .fails_saying(&["unknown build option", option]);
    }
    // As values, they stay text.
    sandbox.write("more", "-DN=1").write("n.h", "");
    sandbox
        .clbake(&["build", "with_header.cl", "--options", "-I @more -I -DN=1", "-o", "out"])
        .fails_saying(&["undeclared identifier 'N'"]);
    assert!(!sandbox.path("written").exists() && !sandbox.path("out").exists());
}

#[test]
fn a_bad_manifest_is_named_with_its_line() {
    let sandbox = sandbox();
    sandbox.write("first.cl", "// one\n// two\n").write("second.cl", "\noops;\n");
    let program = |keys: &str| format!("[[program]]\nsource = \"k.cl\"\n{keys}");
    let ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
    let million: Vec<_> = (0..6).map(|index| format!("A{index} = {ten}")).collect();
    let cases: [(String, &[&str]); 13] = [
        ("device = [\"x86-64\"]".into(), &["`device`", "clbake.toml:1:1", "`devices`"]),
        (
            "\ndevices = [\"x86-64-v33\"]".into(),
            &["unknown device `x86-64-v33` (clbake.toml:2:12)", "did you mean `x86-64-v3`?"],
        ),
        ("devices = [\"x86-64\", \"x86-64\"]".into(), &["two devices are named `x86-64`"]),
        ("target = \"wasm32\"".into(), &["unsupported target `wasm32` (clbake.toml:1:10)"]),
        (
            "target = \"aarch64-poky-linux\"\ndevices = [\"x86-64\"]".into(),
            &["`x86-64` is for x86_64", "aarch64"],
        ),
        ("version = 2\nnovel = 1".into(), &["clbake.toml has format version 2", "newer clbake"]),
        ("[[program]]\nsource = \"none.cl\"".into(), &["none.cl", "clbake.toml:2:10"]),
        ("[[program]]\nsource = [\"first.cl\", \"second.cl\"]".into(), &["second.cl:2:1: error:"]),
        (program("option = \"\""), &["`option`", "clbake.toml:3:1"]),
        (program("options = \"-O3\""), &["`-O3` (clbake.toml:3:11)"]),
        (program("defines = { N = [] }"), &["`N` has no values"]),
        (program("local-sizes = [[0]]"), &["local size", "clbake.toml:3:16"]),
        (program(&format!("defines = {{ {} }}", million.join(", "))), &["over 100000 combinations"]),
    ];
    for (manifest, words) in cases {
        sandbox.write("clbake.toml", manifest).clbake(&["build", "-o", "out"]).fails_saying(words);
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_bad_device_file_is_named() {
    let sandbox = sandbox();
    sandbox.write("double.cl", "kernel void k(global double *p) { *p += 1; }");
    let cases: [(&str, &[&str]); _] = [
        ("base = \"x86-64-v3\"\nrequires = [\"avx-2\"]", &["`avx-2`", "`avx2`", "mine.toml"]),
        ("base = \"x86-64-v3\"\ncpu = \"znver4\"", &["`requires` of `x86-64-v3`", "mine.toml"]),
        ("base = \"x86-64\"\nfeatures = [\"+foo\"]\nrequires = []", &["unknown feature '+foo'", "mine.toml"]),
        (
            "base = \"x86-64\"\ncpu = \"zen\"\nrequires = []",
            &["unknown target CPU 'zen' (mine.toml)", "znver3"],
        ),
        ("base = \"x86-64\"\n[limits]\nlocal-memory = 1", &["`local-memory`", "mine.toml:3:1"]),
        ("base = \"mine.toml\"", &["circle", "mine.toml"]),
        ("base = \"x86\"", &["unknown device `x86`", "mine.toml"]),
        ("name = \"mine\"", &["no `triple`", "mine.toml"]),
        ("base = \"x86-64\"\nisa.vector-bits = 100", &["`vector-bits`", "mine.toml"]),
        ("base = 'x86-64'\nextensions = ['cl_khr_pf64']", &["`cl_khr_pf64`", "did you mean `cl_khr_fp64`"]),
        ("base = 'x86-64'\nextensions = ['cl_khr_gl_sharing']", &["does not have the extension"]),
        ("base = \"x86-64\"\nname = \"single\"\nextensions = []", &["cl_khr_fp64", "for single"]),
    ];
    for (device, words) in cases {
        sandbox
            .write("mine.toml", device)
            .clbake(&["build", "double.cl", "--device", "mine.toml", "-o", "out"])
            .fails_saying(words);
    }
}

#[test]
fn wrong_usage_exits_with_2_and_a_failed_job_with_1() {
    let sandbox = sandbox();
    for arguments in [
        &[][..],
        &["build", "k.cl"],
        &["build", "--options", "-w", "-o", "out"],
        &["record", "-o", "dir"],
        &["bake"],
    ] {
        assert_contains(&sandbox.clbake(arguments).exits_with(2).stderr, &["Usage:"]);
    }
    let build = |arguments: &[&str], words| {
        sandbox.clbake(&["build", "-o", "out"]).args(arguments).fails_saying(words)
    };
    build(&[], &["no clbake.toml"]);
    build(&["none.cl"], &["none.cl"]);
    build(&["/dev/zero"], &["over the limit"]);
    build(&["k.cl", "--name", "../up"], &["`../up` cannot name a bundle"]);
    build(&["k.cl", "--disable", "nothing"], &["unknown optimisation `nothing`"]);
    build(&["k.cl", "--gang-width", "3"], &["power of two"]);
    sandbox.clbake(&["inspect", "k.cl"]).fails_saying(&["no clbake bundle in k.cl"]);
}

#[test]
fn slips_in_naming_inputs_get_a_cure() {
    let sandbox = sandbox();
    sandbox
        .write("empty.cl", "kernel void k(void) {}")
        .write("single.toml", "[program]\nsource = 'empty.cl'\n");
    sandbox
        .clbake(&["build", "empty.cl", "--include-dir", "nope", "-o", "out"])
        .fails_saying(&["nope", "does not exist"]);
    sandbox
        .clbake(&["build", "--manifest", "single.toml", "-o", "out"])
        .fails_saying(&["single.toml:1", "[[program]]"]);
}

#[test]
fn one_program_cannot_have_two_meanings() {
    let program = "[[program]]\nsource = 'k.cl'\noptions = '-DN=1'\n";
    let sandbox = sandbox();
    sandbox.write("clbake.toml", format!("devices = ['x86-64-v1']\n{program}{program}contract = false"));
    sandbox.clbake(&["build", "-o", "out"]).fails_saying(&["one program", "`contract = false`"]);
}
