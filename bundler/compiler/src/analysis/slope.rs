//! How much a value changes from one work-item, or one turn of a loop, to the next.

use super::address;
use super::cfg::Cfg;
use crate::llvm::{Builder, Op, Value};

/// What is known of a value without looking into it.
pub enum Leaf {
    Fixed,
    Changes(Value),
    Compound,
}

/// Builds the change as a `size_t`, in bytes for a pointer, if the value is linear in its leaves.
/// It ignores wrapping.
pub fn slope(value: Value, builder: &Builder, leaf: &impl Fn(Value) -> Leaf) -> Option<Value> {
    slope_within(value, builder, leaf, 12)
}

fn slope_within(value: Value, builder: &Builder, leaf: &impl Fn(Value) -> Leaf, depth: u32) -> Option<Value> {
    let usize = builder.layout().usize();
    match leaf(value) {
        _ if value.is_constant() => return Some(usize.zero()),
        Leaf::Fixed => return Some(usize.zero()),
        Leaf::Changes(by) => return Some(builder.resize_signed(by, usize)),
        Leaf::Compound => {}
    }
    let of = |part| slope_within(part, builder, leaf, depth.checked_sub(1)?);
    let scaled = |slope: Value, factor: Value| match slope.as_int() {
        Some(1) => builder.resize_signed(factor, usize),
        Some(0) => slope,
        _ => builder.mul(slope, builder.resize_signed(factor, usize)),
    };
    let sum = |a: Value, b: Value| {
        if a.as_int() == Some(0) {
            b
        } else if b.as_int() == Some(0) {
            a
        } else {
            builder.add(a, b)
        }
    };
    let is_fixed =
        |side| value.operand(side).is_constant() || matches!(leaf(value.operand(side)), Leaf::Fixed);
    match value
        .op()
        .filter(|_| value.ty().is_pointer() || value.ty().is_int() && value.ty().int_bits() >= 32)?
    {
        _ if value.is_sum() => Some(sum(of(value.operand(0))?, of(value.operand(1))?)),
        Op::LLVMSub => Some(builder.sub(of(value.operand(0))?, of(value.operand(1))?)),
        Op::LLVMMul => (0..2)
            .find(|&side| is_fixed(side))
            .and_then(|side| Some(scaled(of(value.operand(1 - side))?, value.operand(side)))),
        Op::LLVMShl if is_fixed(1) => {
            let factor =
                builder.binary(Op::LLVMShl, usize.constant(1), builder.resize(value.operand(1), usize));
            Some(scaled(of(value.operand(0))?, factor))
        }
        Op::LLVMSExt | Op::LLVMZExt | Op::LLVMTrunc => of(value.operand(0)),
        Op::LLVMGetElementPtr => {
            let (base, steps) = address::steps(value, builder.layout());
            steps.into_iter().try_fold(of(base)?, |so_far, (index, bytes)| {
                Some(sum(so_far, scaled(of(index)?, usize.constant(bytes as i64))))
            })
        }
        _ => None,
    }
}

/// The change of a value with each turn of a loop. `builder` must be before the loop.
pub fn slope_in_loop(
    value: Value,
    cfg: &Cfg,
    range: &std::ops::RangeInclusive<usize>,
    builder: &Builder,
) -> Option<Value> {
    let leaf = |part: Value| {
        if !cfg.is_inside(part, range) {
            return Leaf::Fixed;
        }
        let is_counter = part.is(Op::LLVMPHI) && cfg.position_of(part) == *range.start();
        let next = is_counter
            .then(|| part.operands().into_iter().find(|&next| cfg.is_inside(next, range)))
            .flatten();
        match next.and_then(|next| step_of(part, next)) {
            Some((step, 1)) if !cfg.is_inside(step, range) => Leaf::Changes(step),
            Some((step, bytes)) if !cfg.is_inside(step, range) => {
                Leaf::Changes(builder.mul(step, step.ty().constant(bytes as i64)))
            }
            _ => Leaf::Compound,
        }
    };
    slope(value, builder, &leaf)
}

/// What `next` adds to `phi`, in units of so many bytes for a pointer.
pub fn step_of(phi: Value, next: Value) -> Option<(Value, u64)> {
    if next.is_instruction() && next.is(Op::LLVMGetElementPtr) {
        let (base, steps) = address::steps(next, next.block().function().layout());
        return (base == phi && steps.len() == 1).then(|| steps[0]);
    }
    let other =
        (0..2).find(|&side| next.is_instruction() && next.is_sum() && next.operand(1 - side) == phi)?;
    Some((next.operand(other), 1))
}
