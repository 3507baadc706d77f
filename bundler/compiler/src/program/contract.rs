//! Settles which `a * b + c` are fused, once for every version of a kernel.

use crate::llvm::{Builder, Function, Op, Value};
use crate::passes::rows::dependents;

/// With more sums than this in a loop, the units are busy whatever each addition's latency.
const MAX_LONE_SUMS: usize = 2;

pub fn is_open(instruction: Value) -> bool {
    instruction.intrinsic().as_deref() == Some("fmuladd")
}

pub fn split(call: Value) -> Value {
    let builder = Builder::before(call);
    let product = builder.binary(Op::LLVMFMul, call.operand(0), call.operand(1)).with_math_flags_of(call);
    builder.binary(Op::LLVMFAdd, product, call.operand(2)).with_math_flags_of(call)
}

/// Fuses all but the sums that no other work-item's can overlap with. Those wait for each addition
/// in turn, and an addition alone takes as little as half the time of a fused one.
pub fn fuse(kernel: Function) {
    let is_id = |call: &Value| {
        call.callee()
            .is_some_and(|callee| ["__clbake_global_id", "__clbake_local_id"].contains(&&*callee.name()))
    };
    let per_item = dependents(kernel.instructions().into_iter().filter(is_id));
    let is_lone_sum = |call: Value| {
        let sum = call.operand(2);
        sum.is(Op::LLVMPHI) && sum.operands().contains(&call) && !per_item.contains(&call)
    };
    for block in kernel.blocks() {
        let open: Vec<Value> = block.instructions().into_iter().filter(|&call| is_open(call)).collect();
        let (lone, fused) = match open.len() {
            ..=MAX_LONE_SUMS => open.into_iter().partition(|&call| is_lone_sum(call)),
            _ => (Vec::new(), open),
        };
        lone.into_iter().for_each(|call| call.replace_and_erase(split(call)));
        for call in fused {
            let fma = Builder::before(call).intrinsic("fma", &[call.ty()], &call.operands());
            call.replace_and_erase(fma.with_math_flags_of(call));
        }
    }
}
