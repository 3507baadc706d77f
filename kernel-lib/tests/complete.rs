//! Every built-in that clang declares is defined, and the library needs nothing that is not supplied.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use clbake_kernel_lib::{Library, modules};

const EXTENSIONS: &str = "-cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+__opencl_c_int64,+__opencl_c_images,\
    +cl_khr_3d_image_writes,+__opencl_c_3d_image_writes,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,\
    +cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,\
    +cl_khr_local_int32_extended_atomics";

/// Intrinsics that every ISA has instructions for, or that `primitives.h` has a guard for.
const INTRINSICS: &str = "abs ceil copysign ctlz ctpop cttz fabs floor fma fmuladd fshl is lifetime rint \
    sadd smax smin sqrt ssub trunc uadd umax umin usub";

fn run(tool: &str, arguments: &[&str], input: &[u8]) -> String {
    let mut command = Command::new(tool);
    let mut child = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect(tool);
    child.stdin.take().unwrap().write_all(input).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{tool} failed");
    String::from_utf8(output.stdout).unwrap()
}

/// The mangled names in clang's full header, less those of extensions that its base header turns on.
fn declared(standard: &str, triple: &str) -> BTreeSet<String> {
    let options = ["-cc1", "-triple", triple, "-x", "cl", standard, EXTENSIONS, "-ast-dump=json", "-"];
    let resources = run("clang-22", &["-print-resource-dir"], &[]);
    let base = format!("{}/include/opencl-c-base.h", resources.trim());
    let base_text = std::fs::read_to_string(&base).unwrap();
    let mut source = format!("#include \"{base}\"\n");
    for name in base_text.lines().filter_map(|line| line.strip_prefix("#define ")?.strip_suffix(" 1")) {
        if name.starts_with("cl_") || name.starts_with("__opencl_c_") && name != "__opencl_c_images" {
            source += &format!("#undef {name}\n");
        }
    }
    source += &format!("#include \"{}\"\n", base.replace("-base.h", ".h"));
    let tree = run("clang-22", &options, source.as_bytes());
    let names =
        tree.lines().filter_map(|line| line.trim().strip_prefix("\"mangledName\": \"")?.split('"').next());
    // Depth images are an extension that the header declares unasked.
    names.filter(|name| name.starts_with("_Z") && !name.contains("_depth_")).map(str::to_owned).collect()
}

#[test]
fn every_declared_built_in_is_defined() {
    for (standard, triple, bits) in
        [("-cl-std=CL1.2", "spir64", 64), ("-cl-std=CL3.0", "spir64", 64), ("-cl-std=CL3.0", "spir", 32)]
    {
        let (names, library) = (declared(standard, triple), Library::for_pointer_bits(bits));
        assert!(names.len() > 8000, "only {} declarations under {standard}", names.len());
        let missing: Vec<_> = names.iter().filter(|name| library.module_defining(name).is_none()).collect();
        assert!(missing.is_empty(), "{} missing under {standard}: {missing:?}", missing.len());
    }
}

#[test]
fn an_unknown_name_has_no_module() {
    for name in ["", "_Z3sin", "_Z3sinff", "printf", "~"] {
        assert!(Library::for_pointer_bits(64).module_defining(name).is_none(), "{name}");
    }
}

#[test]
fn modules_need_only_each_other_and_the_primitives() {
    let primitives = include_str!("../cl/include/primitives.h");
    let mut unknown = BTreeSet::new();
    for module in modules() {
        for symbol in
            run("llvm-nm-22", &["--undefined-only", "--special-syms", "-a", "-j", "-"], module).lines()
        {
            let known = match symbol.strip_prefix("llvm.") {
                Some(rest) => INTRINSICS.split(' ').any(|name| rest.split('.').next() == Some(name)),
                None => {
                    [32, 64]
                        .into_iter()
                        .any(|bits| Library::for_pointer_bits(bits).module_defining(symbol).is_some())
                        || symbol.starts_with("_Z15__clbake_unwrap")
                        || primitives.contains(&format!(" {symbol}("))
                }
            };
            if !known {
                unknown.insert(symbol.to_owned());
            }
        }
    }
    assert!(unknown.is_empty(), "{unknown:?}");
}
