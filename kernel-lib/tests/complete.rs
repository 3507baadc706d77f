//! Every built-in that clang declares is defined, and the library needs nothing that is not supplied.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};

use clbake_kernel_lib::{Library, modules};

const EXTENSIONS: &str = "-cl-ext=-all,+cl_khr_fp64,+__opencl_c_fp64,+__opencl_c_int64,+__opencl_c_images,\
    +cl_khr_3d_image_writes,+__opencl_c_3d_image_writes,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,\
    +cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,+cl_khr_local_int32_base_atomics,\
    +cl_khr_local_int32_extended_atomics";

const OPTIONAL: &str = ",+cl_khr_fp16,+__opencl_c_generic_address_space,+__opencl_c_read_write_images,\
    +__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst,+__opencl_c_atomic_scope_device,\
    +__opencl_c_work_group_collective_functions,+__opencl_c_subgroups,+cl_khr_subgroup_shuffle,\
    +cl_khr_subgroup_shuffle_relative,+cl_khr_subgroup_ballot,+cl_khr_integer_dot_product,\
    +__opencl_c_integer_dot_product_input_4x8bit,+__opencl_c_integer_dot_product_input_4x8bit_packed";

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

/// The mangled names in clang's full header.
fn declared(standard: &str, triple: &str, more: &str) -> BTreeSet<String> {
    let extensions = format!("{EXTENSIONS}{more}");
    let options = ["-cc1", "-triple", triple, "-x", "cl", standard, &extensions, "-ast-dump=json", "-"];
    let resources = run("clang-22", &["-print-resource-dir"], &[]);
    let source = format!("#include \"{}/include/opencl-c.h\"\n", resources.trim());
    let tree = run("clang-22", &options, source.as_bytes());
    let names =
        tree.lines().filter_map(|line| line.trim().strip_prefix("\"mangledName\": \"")?.split('"').next());
    // Depth images are an extension that the header declares unasked.
    names.filter(|name| name.starts_with("_Z") && !name.contains("_depth_")).map(str::to_owned).collect()
}

#[test]
fn every_declared_built_in_is_defined() {
    for (standard, triple, bits, more) in [
        ("-cl-std=CL1.2", "spir64", 64, ",+cl_khr_fp16"),
        ("-cl-std=CL3.0", "spir64", 64, OPTIONAL),
        ("-cl-std=CL3.0", "spir", 32, OPTIONAL),
        ("-cl-std=CL3.0", "spir", 32, ""),
    ] {
        let (names, library) = (declared(standard, triple, more), Library::for_pointer_bits(bits));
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

fn unmangled(symbol: &str) -> &str {
    let Some(rest) = symbol.strip_prefix("_Z") else { return symbol };
    let (length, rest) = rest.split_at(rest.find(|next: char| !next.is_ascii_digit()).unwrap());
    &rest[..length.parse().unwrap()]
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
                        || symbol.contains("__clbake_")
                            && primitives.contains(&format!("{}(", unmangled(symbol)))
                }
            };
            if !known {
                unknown.insert(symbol.to_owned());
            }
        }
    }
    assert!(unknown.is_empty(), "{unknown:?}");
}
