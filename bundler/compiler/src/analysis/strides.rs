//! Finds the arguments that are strides, such as BLAS's `incx`. They are nearly always 1, but make a gang gather.

use std::collections::BTreeSet;

use super::address::Linear;
use super::cfg::Cfg;
use super::guesses::closure;
use super::rules::is_pure;
use super::shapes::Shapes;
use crate::item::{Input, Item};
use crate::llvm::{Op, Value};

/// The places of some arguments, and a value that they may well all have.
#[derive(Clone, Default)]
pub struct Strides {
    pub args: BTreeSet<usize>,
    pub value: i64,
}

/// The likeliest comes last.
pub fn likely_strides(item: &Item, cfg: &Cfg, shapes: &Shapes) -> Vec<Strides> {
    let tests = cfg.instructions().filter(|test| test.is(Op::LLVMICmp));
    let compared: Vec<_> = tests.flat_map(Value::operands).map(without_extension).collect();
    let (mut args, mut are_all_steps) = (BTreeSet::new(), true);
    for address in cfg.instructions().filter_map(Value::address).filter(|&at| shapes.of_value(at).is_none()) {
        let linear = Linear::of(address, item.function.layout());
        let (moving, still): (Vec<_>, Vec<_>) =
            linear.terms().iter().partition(|(term, _)| !shapes.is_uniform(*term));
        let [&(product, weight)] = moving[..] else { continue };
        let Some((index, factor)) = stride_in(product, item, shapes) else { continue };
        // With a counter or an id beside it, it is the length of a row, unless it is a window's step in two dimensions.
        let counts =
            |term: Value| term.is(Op::LLVMPHI) || item.input_of(term).is_some_and(Input::is_per_item);
        let has_neighbour = still.iter().any(|&&(term, own)| own == weight && counts(term));
        let is_step = factor
            .users()
            .into_iter()
            .any(|other| other.is(Op::LLVMMul) && other != product && is_of_another_id(other, item, shapes));
        if !compared.contains(&without_extension(factor)) && (is_step || !has_neighbour) {
            args.insert(index);
            are_all_steps &= is_step;
        }
    }
    let values: &[i64] = if args.is_empty() {
        &[]
    } else if are_all_steps {
        &[2, 1]
    } else {
        &[1]
    };
    values.iter().map(|&value| Strides { args: args.clone(), value }).collect()
}

fn without_extension(value: Value) -> Value {
    if matches!(value.op(), Some(Op::LLVMSExt | Op::LLVMZExt | Op::LLVMTrunc)) {
        value.operand(0)
    } else {
        value
    }
}

/// The argument by which a product multiplies what steps by one along the gang, and that operand.
fn stride_in(product: Value, item: &Item, shapes: &Shapes) -> Option<(usize, Value)> {
    (0..2).filter(|_| product.is(Op::LLVMMul)).find_map(|side| {
        let factor = product.operand(side);
        let Input::Arg(index) = item.input_of(without_extension(factor))? else { return None };
        (shapes.of_value(product.operand(1 - side))?.stride == 1).then_some((index, factor))
    })
}

fn is_of_another_id(product: Value, item: &Item, shapes: &Shapes) -> bool {
    let is_id = |value: Value| matches!(item.input_of(value), Some(Input::GlobalId(_)));
    shapes.is_uniform(product) && closure([product], is_pure).into_iter().flat_map(Value::operands).any(is_id)
}
