//! The runtime in crowds, in sandboxes, and under Valgrind.

use std::fs;

use clbake_e2e::{Run, repository};

use crate::{KERNELS, build, compile};

const ONE_ISA: [&str; 2] = ["--device", "x86-64-v1"];

#[test]
fn stress_and_unloading() {
    let sandbox = build("stress.c", KERNELS, &[ONE_ISA[0], ONE_ISA[1], "--icd"], &["out/libkernels.a"]);
    print!("{}", sandbox.command("./app").succeeds().stdout);
    compile(&sandbox, "unloading.c", &["-ldl"]);
    sandbox.command("./app").succeeds();
}

#[test]
fn the_system_calls_that_the_docs_list_are_enough() {
    let page = fs::read_to_string(repository().join("docs/sandboxes.md")).unwrap();
    let macro_of = |row: &str| {
        let [_, group, calls, ..] = row.split('|').collect::<Vec<_>>()[..] else { return None };
        let calls: String =
            calls.split('`').skip(1).step_by(2).map(|call| format!(" EACH({call})")).collect();
        (!calls.is_empty()).then(|| format!("#define {}(EACH){calls}\n", group.trim().to_uppercase()))
    };
    let sandbox = clbake_e2e::Sandbox::new();
    sandbox.write("listed.h", page.lines().filter_map(macro_of).collect::<String>());
    sandbox.write("kernels.cl", KERNELS).bake(&["kernels.cl", ONE_ISA[0], ONE_ISA[1]]);
    compile(&sandbox, "seccomp.c", &["-I.", "out/libkernels.a"]);
    sandbox.command("./app").succeeds();
}

#[test]
#[ignore = "for `make test-valgrind`"]
fn valgrind_finds_no_fault() {
    for (program, kernels) in [
        ("objects.c", KERNELS),
        ("buffers.c", KERNELS),
        ("events.c", KERNELS),
        ("images.c", include_str!("images.cl")),
        ("printf.c", include_str!("printf.cl")),
    ] {
        let sandbox = build(program, kernels, &ONE_ISA, &["out/libkernels.a"]);
        // Kernels run on a stack of the runtime's, which a smaller frame limit lets Valgrind see.
        let options = ["--quiet", "--error-exitcode=9", "--fair-sched=yes", "--max-stackframe=500000"];
        sandbox.command("valgrind").args(options).arg("./app").succeeds();
    }
}
