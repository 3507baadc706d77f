//! What the finished object needs from outside, and what each kernel costs.

use object::{Object, ObjectSymbol};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Function, Module};
use crate::{Error, Footprint, Kernel, Settings};

/// Kernels run where there is no C library, so a call that LLVM made up must not slip through.
pub fn check_self_contained(object: &object::File, settings: &Settings) -> Result<(), Error> {
    let undefined = object.symbols().filter(ObjectSymbol::is_undefined);
    let mut names = undefined.filter_map(|symbol| symbol.name().ok());
    match names.find(|name| !name.is_empty() && !settings.support_routines.contains(*name)) {
        None => Ok(()),
        Some(name) if name.starts_with("__atomic_") || name.starts_with("__sync_") => Err(Error::program(
            format!("the program needs an atomic operation that the device does not have (`{name}`)"),
            "use narrower atomics, or combine each work-group's results in a second kernel",
        )),
        Some(name) => Err(Error::program(
            format!("the compiled program calls `{name}`, which the device does not have"),
            "use OpenCL's built-in functions in place of clang's `__builtin_` ones",
        )),
    }
}

/// `frames` has each function's stack frame, by name.
pub fn footprints(
    kernels: &[Kernel],
    module: &Module,
    object: &object::File,
    frames: &FxHashMap<String, u64>,
) -> Vec<Footprint> {
    let sizes: FxHashMap<_, _> =
        object.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol.size()))).collect();
    let footprint = |kernel: &Kernel| {
        let entry = module.function(&kernel.code.symbol).expect("kernels are kept");
        let mut reached = FxHashSet::default();
        let stack_bytes = deepest_stack(entry, frames, &mut reached);
        let code_bytes = reached.iter().filter_map(|function| sizes.get(&*function.name())).sum();
        Footprint { code_bytes, stack_bytes }
    };
    kernels.iter().map(footprint).collect()
}

/// There is no recursion, and all but a few functions are inlined.
fn deepest_stack(
    function: Function,
    frames: &FxHashMap<String, u64>,
    reached: &mut FxHashSet<Function>,
) -> u64 {
    reached.insert(function);
    let callees = function.instructions().into_iter().filter_map(|instruction| instruction.callee());
    let callees = callees.filter(|callee| !callee.0.is_declaration());
    let below = callees.map(|callee| deepest_stack(callee, frames, reached)).max();
    frames.get(&function.name()).unwrap_or(&0) + below.unwrap_or(0)
}
