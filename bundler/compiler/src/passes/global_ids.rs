//! Recognises `group_id * local_size + local_id`, as code ported from CUDA spells its global id.
//!
//! A kernel that has no other use for its groups can then be cut into any tiles.

use crate::item::{Input, Item};
use crate::llvm::{Builder, Op, Value};

/// The item's ids must be narrow, so that no conversion between 32 and 64 bits changes one.
pub fn recognise_global_ids(item: &Item) {
    for sum in item.function.instructions().into_iter().filter(|sum| sum.is(Op::LLVMAdd) && sum.ty().is_int())
    {
        let spells = |dimension| {
            let is = |input| move |value| item.input_of(unconverted(value)) == Some(input);
            let is_group_start = |value| {
                has_operands(
                    unconverted(value),
                    Op::LLVMMul,
                    is(Input::GroupId(dimension)),
                    is(Input::LocalSize(dimension)),
                )
            };
            has_operands(sum, Op::LLVMAdd, is_group_start, is(Input::LocalId(dimension)))
        };
        if let Some(dimension) = (0..3).find(|&dimension| sum.ty().int_bits() >= 32 && spells(dimension)) {
            let builder = Builder::before(sum);
            let id = builder
                .sub(item.param(Input::GlobalId(dimension)), item.param(Input::GlobalOffset(dimension)));
            sum.replace_and_erase(builder.resize_signed(id.set_no_signed_wrap(), sum.ty()));
        }
    }
}

fn has_operands(value: Value, op: Op, one: impl Fn(Value) -> bool, other: impl Fn(Value) -> bool) -> bool {
    value.is(op)
        && [(0, 1), (1, 0)].into_iter().any(|(a, b)| one(value.operand(a)) && other(value.operand(b)))
}

fn unconverted(value: Value) -> Value {
    match value.op() {
        Some(Op::LLVMZExt | Op::LLVMSExt | Op::LLVMTrunc) if value.ty().int_bits() >= 32 => {
            unconverted(value.operand(0))
        }
        _ => value,
    }
}
