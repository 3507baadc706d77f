//! Rewrites of one function, a file each.

pub mod atomics;
pub mod barriers;
pub mod byte_dots;
pub mod counters;
pub mod custom_port;
pub mod global_ids;
pub mod inductions;
pub mod late_loads;
pub mod local_atomics;
pub mod long_blocks;
pub mod masks;
pub mod memory_copies;
pub mod merge_accesses;
pub mod narrow;
pub mod odd_vectors;
pub mod printf;
pub mod private_arrays;
pub mod rows;
pub mod separate;
pub mod serial_loops;
pub mod spaces;
pub mod spent;
pub mod stale_lines;
pub mod stragglers;
pub mod streams;
mod structs;
pub mod together;
pub mod variables;
pub mod vectors;
mod wide_counters;

use crate::llvm::{Builder, Function, Machine, Op};

pub const BARRIER: &str = "__clbake_barrier";

/// Gives the form that the analyses need: two-way branches, one return, loops with one entry and
/// one latch, and a phi for each value that leaves a loop.
pub fn canonicalise(function: Function, machine: &Machine) {
    machine.run(function, "lower-switch,unreachableblockelim");
    for instruction in function.instructions() {
        let is_hint = |name: &str| {
            matches!(name, "assume" | "lifetime.start" | "lifetime.end" | "experimental.noalias.scope.decl")
        };
        if instruction.is(Op::LLVMUnreachable) {
            Builder::before(instruction).ret(None);
            instruction.erase();
        } else if instruction.intrinsic().is_some_and(|name| is_hint(&name)) {
            instruction.erase();
        }
    }
    machine.run(function, "mergereturn,fix-irreducible,loop-simplify");
    wide_counters::fold_wide_counters(function);
    machine
        .run(function, if structs::split_structs(function) { "adce,loop-simplify,lcssa" } else { "lcssa" });
}

/// Promises no more alignment than an element's, as that is all that host memory has.
pub fn relax_alignment(function: Function) {
    for access in
        function.instructions().into_iter().filter(|access| access.address().is_some() && !access.is_atomic())
    {
        let element = function.layout().align(access.accessed_type().scalar());
        access.set_align(access.align().min(element));
    }
}
