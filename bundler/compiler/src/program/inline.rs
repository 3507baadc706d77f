//! Inlines every function into the kernels.

use rustc_hash::FxHashMap;

use crate::Error;
use crate::llvm::{Function, Machine, Module, Place};

/// Far above real kernels, and far below what would exhaust memory.
const MAX_INLINED_INSTRUCTIONS: u64 = 4_000_000;
const MAX_CALL_DEPTH: usize = 1000;

pub fn inline_all(module: &Module, machine: &Machine) -> Result<(), Error> {
    for function in module.definitions() {
        machine.run(function, "sroa,early-cse,lower-expect,simplifycfg");
        let stays_apart = function.name().contains("__clbake_apart_");
        function.add_attribute(Place::Function, if stays_apart { "noinline" } else { "alwaysinline" });
    }
    let mut sizes = FxHashMap::default();
    for function in module.definitions() {
        inlined_size(function, &mut Vec::new(), &mut sizes)?;
    }
    machine.run_on_module(module, "always-inline,globaldce");
    Ok(())
}

fn inlined_size(
    function: Function,
    callers: &mut Vec<Function>,
    sizes: &mut FxHashMap<Function, u64>,
) -> Result<u64, Error> {
    if let Some(&size) = sizes.get(&function) {
        return Ok(size);
    }
    if let Some(start) = callers.iter().position(|&caller| caller == function) {
        let cycle: Vec<String> =
            callers[start..].iter().chain([&function]).map(|&step| source_name(step)).collect();
        return Err(Error::program(
            format!("OpenCL C does not allow recursion: {}", cycle.join(" calls ")),
            "rewrite it as a loop, with an array for the stack if it needs one",
        ));
    }
    if callers.len() >= MAX_CALL_DEPTH {
        return Err(Error::program(
            format!("calls are nested more than {MAX_CALL_DEPTH} deep at {}", source_name(function)),
            "merge some of the functions",
        ));
    }
    callers.push(function);
    let mut size = 0;
    for instruction in function.instructions() {
        size += instruction.callee().map_or(Ok(0), |callee| inlined_size(callee, callers, sizes))? + 1;
    }
    callers.pop();
    if size > MAX_INLINED_INSTRUCTIONS {
        return Err(Error::program(
            format!(
                "{} has over {MAX_INLINED_INSTRUCTIONS} instructions with its calls inlined",
                source_name(function)
            ),
            "call large functions from a loop instead of repeating the call, or split the kernel",
        ));
    }
    sizes.insert(function, size);
    Ok(size)
}

fn source_name(function: Function) -> String {
    format!("`{}`", function.name().trim_start_matches("__clang_ocl_kern_imp_"))
}
