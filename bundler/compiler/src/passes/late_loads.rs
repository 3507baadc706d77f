//! Moves each load down to its first use, as a gang's loaded values take several registers each.

use rustc_hash::FxHashSet;

use crate::analysis::rules::is_pure;
use crate::llvm::{Builder, Function, Value};

pub fn delay_loads(function: Function) {
    for block in function.blocks() {
        let mut pending: Vec<Value> = Vec::new();
        let mut is_pending = FxHashSet::default();
        for instruction in block.instructions() {
            for operand in instruction.operands().into_iter().filter(|operand| is_pending.remove(operand)) {
                Builder::before(instruction).take(operand);
            }
            if instruction.is_plain_load() {
                pending.push(instruction);
                is_pending.insert(instruction);
            } else if !is_pure(instruction) {
                // No load may pass a write.
                pending
                    .drain(..)
                    .filter(|load| is_pending.remove(load))
                    .for_each(|load| Builder::before(instruction).take(load));
            }
        }
    }
}
