//! Removes the second phi that LLVM gives an `int` counter which is compared with a `size_t`. It hides the loop's steps.

use crate::llvm::{Builder, Function, Op, Value};

pub fn fold_wide_counters(function: Function) {
    for block in function.blocks() {
        for wide in block.phis().into_iter().filter(|phi| phi.ty().is_int() && phi.ty().int_bits() == 64) {
            let is_extension = |value: &Value| matches!(value.op(), Some(Op::LLVMSExt | Op::LLVMZExt));
            let Some(op) = wide.operands().into_iter().find(is_extension).and_then(Value::op) else {
                continue;
            };
            let extends = |outer: Value, inner: Value| {
                outer.is(op) && outer.operand(0) == inner
                    || outer.as_int().is_some_and(|start| start >= 0 && inner.as_int() == Some(start))
            };
            let is_twin = |narrow: &Value| {
                let own = narrow.incoming();
                let has_twin = |&(outer, from): &(Value, _)| {
                    own.iter().any(|&(inner, same)| same == from && extends(outer, inner))
                };
                narrow.ty().is_int() && narrow.ty() != wide.ty() && wide.incoming().iter().all(has_twin)
            };
            if let Some(narrow) = block.phis().into_iter().find(is_twin) {
                wide.replace_and_erase(Builder::after(narrow).cast(op, narrow, wide.ty()));
            }
        }
    }
}
