//! Each file in `files/` is a small kernel with what the compiler must make of it.
//!
//! `// has: TEXT` and `// lacks: TEXT` look in a report: the kernels' facts and remarks, then the IR
//! of all but their width-1 versions, or else the error. `// isa: NAME` picks another ISA than
//! `avx2`. A file named after an optimisation must also fail with that optimisation off.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use clbake_compiler::{Isa, OPTIMISATIONS, Settings, Target, compile, final_ir};

fn target(isa: &str) -> Target {
    let sse2 = Isa {
        vector_bits: 128,
        vector_registers: 16,
        double_vectors: true,
        streaming_stores: true,
        ..Isa::default()
    };
    let avx2 =
        Isa { vector_bits: 256, fma: true, rounding: true, masked_access_bits: 32, gather: true, ..sse2 };
    let avx512 = Isa {
        vector_bits: 512,
        vector_registers: 32,
        masked_access_bits: 8,
        mask_registers: true,
        scatter: true,
        ..avx2
    };
    let (cpu, isa) = match isa {
        "sse2" => ("x86-64", sse2),
        "bit-select" => ("x86-64", Isa { bit_select: true, ..sse2 }),
        "avx2" => ("x86-64-v3", avx2),
        "avx512" => ("x86-64-v4", avx512),
        other => panic!("unknown ISA {other}"),
    };
    Target {
        remote: None,
        triple: "x86_64-unknown-linux-gnu".to_owned(),
        cpu: cpu.to_owned(),
        features: Vec::new(),
        isa,
        max_work_group_size: 1024,
        local_memory_bytes: 1 << 16,
        private_memory_bytes: 1 << 16,
    }
}

fn front_end(path: &Path) -> Vec<u8> {
    let flags = "-target spir64 -O2 -Xclang -disable-llvm-passes -cl-kernel-arg-info -gline-tables-only -c -emit-llvm -o -";
    let mut clang = Command::new("clang-22");
    let output = clang
        .args(flags.split(' '))
        .arg(path.file_name().unwrap())
        .current_dir(path.parent().unwrap())
        .output()
        .expect("clang-22 runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn report(bitcode: &[u8], target: &Target, settings: &Settings) -> String {
    let compiled = match compile(&[bitcode], target, settings) {
        Ok(compiled) => compiled,
        Err(error) => return error.to_string(),
    };
    let mut report = String::new();
    for kernel in compiled.kernels {
        writeln!(report, "{:?}\n{:?}\n{:?}", kernel.signature, kernel.code, kernel.remarks).unwrap();
    }
    let ir = final_ir(&[bitcode], target, settings).unwrap();
    let is_shown = |function: &&str| !function.lines().next().unwrap().contains(".one_at_a_time");
    report.extend(
        ir.split("\ndefine ").skip(1).filter(is_shown).filter_map(|function| function.split("\n}").next()),
    );
    report
}

fn directives<'a>(source: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter_map(move |line| line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn unmet(source: &str, report: &str) -> Vec<String> {
    let missing =
        directives(source, "has").filter(|text| !report.contains(text)).map(|text| format!("lacks `{text}`"));
    let unwanted =
        directives(source, "lacks").filter(|text| report.contains(text)).map(|text| format!("has `{text}`"));
    missing.chain(unwanted).collect()
}

#[test]
fn every_file_meets_its_expectations() {
    let mut faults = Vec::new();
    let mut untested = OPTIMISATIONS.to_vec();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let (source, bitcode) = (std::fs::read_to_string(&path).unwrap(), front_end(&path));
        assert!(directives(&source, "has").next().is_some(), "{name} expects nothing");
        let target = target(directives(&source, "isa").next().unwrap_or("avx2"));
        let found = unmet(&source, &report(&bitcode, &target, &Settings::default()));
        faults.extend(found.into_iter().map(|fault| format!("{name}: the report {fault}")));
        if OPTIMISATIONS.contains(&name) {
            untested.retain(|&other| other != name);
            let without = Settings { disabled: [name.to_owned()].into(), ..Settings::default() };
            if unmet(&source, &report(&bitcode, &target, &without)).is_empty() {
                faults.push(format!("{name}: it passes with the optimisation off"));
            }
        }
    }
    faults.extend(untested.into_iter().map(|name| format!("{name}: no file tests it")));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
