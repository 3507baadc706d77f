//! Lets the last few work-items in a loop finish it one after another.
//!
//! A turn that gathers costs a gang as much with one lane at work as with all. In a walk of a tree
//! or a search, a few work-items often go on far longer than the rest.

use std::ops::RangeInclusive;

use super::serial_loops::{Start, only_exit, outline};
use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::llvm::{Builder, Place, Type, Value};

/// True, for all that run it, where few of the gang's work-items do.
const ARE_FEW: &str = "clbake.are_few";
/// Those that are left in a loop this short will soon be done too.
const MIN_TURNS: i64 = 16;
const MAX_COPIED_INSTRUCTIONS: usize = 500;

/// With one lane in so many at work, scalar code is about as quick, for all its mispredicted branches.
pub const FEW_IS_ONE_IN: u32 = 4;

pub fn asks_if_few(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == ARE_FEW)
}

/// Does the outermost loops that it has not done yet. Says whether there were any.
pub fn release_stragglers(cfg: &Cfg, shapes: &Shapes) -> bool {
    let mut chosen: Vec<(&RangeInclusive<usize>, usize)> = Vec::new();
    for range in &cfg.loops {
        let code: Vec<Value> = range.clone().flat_map(|block| cfg.blocks[block].instructions()).collect();
        let leaves_by_data = |block: usize| {
            let test = cfg.blocks[block].terminator().condition();
            test.is_some_and(|test| shapes.of_value(test).is_none())
                && cfg.successors[block].iter().any(|next| !range.contains(next))
        };
        let is_gather = |access: &Value| {
            access.is_plain_load() && access.address().is_some_and(|at| shapes.of_value(at).is_none())
        };
        let suits = code.len() <= MAX_COPIED_INSTRUCTIONS
            && range.clone().any(leaves_by_data)
            && code.iter().any(is_gather)
            && !code.iter().any(|&call| asks_if_few(call))
            && !chosen.iter().any(|(outer, _)| outer.contains(range.start()));
        chosen.extend(only_exit(cfg, range).filter(|_| suits).map(|exit| (range, exit)));
    }
    for &(range, exit) in &chosen {
        // Out of line, it leaves the gang's loop its registers.
        let function = outline(cfg, range, exit, Start::Midway(are_few));
        function.remove_attribute(Place::Function, "alwaysinline");
        function.add_attribute(Place::Function, "noinline");
    }
    !chosen.is_empty()
}

fn are_few(builder: &Builder, turns: Value) -> Value {
    let primitive = builder.function().import(ARE_FEW, Type::bool(), &[]);
    primitive.add_attribute(Place::Function, "convergent");
    builder.and(builder.ule(turns.ty().constant(MIN_TURNS), turns), builder.call(primitive, &[]))
}
