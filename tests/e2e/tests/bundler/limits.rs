use std::process::Command;

use clbake_e2e::{Run, Sandbox, clbake_path};

use crate::sandbox;

/// A bake in which each process has 1 GiB of data and 20 s of CPU time.
fn capped(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command("sh");
    command.args(["-c", "ulimit -d 1048576 && ulimit -t 20 && exec \"$@\"", "sh"]).arg(clbake_path());
    command.args(["build", "--jobs", "1", "--device", "x86-64-v1", "-o", "out"]).args(arguments);
    command
}

/// Defines `M0` as `text`, and each further macro as its predecessor twice.
fn doublings(text: &str, count: usize) -> String {
    let doubled = (1..=count).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1));
    [format!("#define M0 {text}\n")].into_iter().chain(doubled).collect()
}

#[test]
fn input_past_a_limit_of_size_is_refused_within_the_caps() {
    let sandbox = sandbox();
    let refuses = |arguments, words| capped(&sandbox, arguments).fails_saying(words);
    refuses(&["/dev/zero"], &["over the limit of 64 MiB"]);
    sandbox.write("part.cl", "int;\n".repeat(1 << 12));
    sandbox.write("clbake.toml", format!("[[program]]\nsource = [{}]", "'part.cl',".repeat(100_000)));
    refuses(&[], &["joined", "over the limit of 64 MiB", "clbake.toml:2"]);

    sandbox.write("n.h", "#include \"n.h\"\n#include \"n.h\"\n");
    refuses(&["with_header.cl"], &["nested too deeply"]);
    let long_name = "x".repeat(1 << 16);
    sandbox.write("n.h", doublings(&long_name, 40) + "M40\n");
    refuses(&["with_header.cl"], &["expands to over 256 MiB", "with_header.cl"]);

    sandbox.write("tokens.cl", doublings("a b c d e f g h", 40) + "#define KEEP(x) x\nKEEP(M40)\n");
    refuses(&["tokens.cl"], &["more memory than there is", "tokens.cl"]);

    let values = (0..300).map(|value| format!("{value},")).collect::<String>();
    let program = format!("[[program]]\nsource = 'k.cl'\ndefines = {{ A = [{values}], B = [{values}] }}\n");
    sandbox.write("clbake.toml", program.repeat(100));
    refuses(&[], &["over 100000 programs"]);
    sandbox.write("clbake.toml", format!("devices = {}", "[".repeat(100_000)));
    refuses(&[], &["clbake.toml:1"]);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_program_that_would_compile_for_ages_is_stopped() {
    let sandbox = sandbox();
    sandbox.write("macros.cl", doublings("", 50) + "M50\n");
    capped(&sandbox, &["macros.cl", "--compile-seconds", "1"]).fails_saying(&[
        "over 1 s",
        "macros.cl",
        "--compile-seconds",
    ]);

    let body = "x = pow(x, p[1]) + tan(x); if (x > p[2]) barrier(CLK_LOCAL_MEM_FENCE);";
    let kernel =
        "kernel void k(global float *p) { float x = p[get_global_id(0)]; M11 p[get_global_id(0)] = x; }";
    sandbox.write("long.cl", doublings(body, 11) + kernel);
    capped(&sandbox, &["long.cl", "--compile-seconds", "1"]).fails_saying(&["over 1 s", "long.cl"]);
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_crash_inside_llvm_names_the_program() {
    let sandbox = sandbox();
    // The code generator for x86 gives up on another processor's instruction.
    let foreign = "declare i32 @llvm.nvvm.read.ptx.sreg.clock()\n\
        define spir_func i32 @ticks() {\n%n = call i32 @llvm.nvvm.read.ptx.sreg.clock()\nret i32 %n\n}\n";
    sandbox.write("foreign.ll", foreign);
    sandbox.write("odd.toml", "name = 'odd'\nbase = 'x86-64-v1'\nbuiltins = ['foreign.ll']\n");
    sandbox.write("ticks.cl", "int ticks(void); kernel void k(global int *p) { *p = ticks(); }");
    let mut bake = sandbox.command(clbake_path());
    bake.args(["build", "ticks.cl", "--device", "odd.toml", "-o", "out"]);
    bake.fails_saying(&["LLVM crashed on ticks.cl", "help:"]);
    assert!(!sandbox.path("out").exists());
}
