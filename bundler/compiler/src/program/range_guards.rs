//! Lets hardware threads run a range that no useful group size divides.
//!
//! A kernel that cannot tell its work-groups apart gets a first test, which ends the threads past the
//! range. The runtime may then choose any local size for it.

use rustc_hash::FxHashSet;

use super::builtins::{GLOBAL_ID, OF_HARDWARE};
use crate::idioms::open_before;
use crate::llvm::{Builder, Function, Module, Op, Place};

const MARK: &str = "clbake-guarded";

/// Before inlining, while the primitives still have their names.
pub fn add_range_guard(module: &Module, kernel: Function) {
    let Some(global_id) = module.function(GLOBAL_ID) else { return };
    if sees_groups(kernel, global_id) {
        return;
    }
    let body = kernel.entry().instructions().into_iter().find(|step| !step.is(Op::LLVMAlloca));
    let body = body.expect("a block ends in a terminator");
    let (builder, outside) = (open_before(body), kernel.add_block(""));
    let dimension_type = global_id.param_types();
    let ask = |name: &str, dimension: i64| {
        let function = global_id.import(name, global_id.result_type(), &dimension_type);
        builder.call(function, &[dimension_type[0].constant(dimension)]).with_place_of(body)
    };
    let is_inside = builder.all_of((0..3).map(|dimension| {
        let place = builder.sub(ask(GLOBAL_ID, dimension), ask("__clbake_global_offset", dimension));
        builder.ult(place, ask("__clbake_global_size", dimension))
    }));
    builder.branch(is_inside, body.block(), outside);
    Builder::at_end(outside).ret(None);
    kernel.set_option(MARK, "true");
}

pub fn has_range_guard(kernel: Function) -> bool {
    kernel.option(MARK).is_some()
}

/// Assembly, and intrinsics that threads run together, may do so unseen.
fn sees_groups(function: Function, global_id: Function) -> bool {
    let (mut pending, mut seen) = (vec![function], FxHashSet::from_iter([global_id]));
    while let Some(function) = pending.pop() {
        let name = function.name();
        if OF_HARDWARE.contains(&&*name)
            || ["local_size", "num_groups"]
                .iter()
                .any(|query| name.starts_with("__clbake_") && name.ends_with(query))
            || (name.starts_with("llvm.") && function.has_attribute(Place::Function, "convergent"))
        {
            return true;
        }
        for call in function.instructions().into_iter().filter(|step| step.is(Op::LLVMCall)) {
            let Some(callee) = call.callee() else { return true };
            pending.extend(seen.insert(callee).then_some(callee));
        }
    }
    false
}
