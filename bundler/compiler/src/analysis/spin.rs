//! Finds loops that wait for another work-item, which a gang in lockstep could never leave.

use super::cfg::Cfg;
use super::guesses::closure;
use crate::llvm::{Op, Value};

/// The atomic or volatile access that such a loop polls.
pub fn find_spin(cfg: &Cfg) -> Option<Value> {
    if !cfg.instructions().any(|access| access.is_atomic() || access.is_volatile()) {
        return None;
    }
    cfg.loops.iter().find_map(|range| {
        let inside = |value| cfg.is_inside(value, range);
        let changes = |value| {
            closure([value], inside).iter().any(|part| part.is(Op::LLVMPHI) || part.address().is_some())
        };
        let polls = |access: Value| {
            (access.is_atomic() || access.is_volatile()) && !access.address().is_some_and(changes)
        };
        // Any branch counts: one may set a flag that ends the loop later.
        let deciding =
            closure(range.clone().filter_map(|block| cfg.blocks[block].terminator().condition()), inside);
        let is_counted = |test: Option<Value>| {
            let is_counter = |part: &Value| !part.is(Op::LLVMPHI) || cfg.position_of(*part) == *range.start();
            test.is_some()
                && closure(test, inside).iter().all(|part| part.address().is_none() && is_counter(part))
        };
        let mut exits =
            range.clone().filter(|&block| cfg.successors[block].iter().any(|next| !range.contains(next)));
        if exits.all(|exit| is_counted(cfg.blocks[exit].terminator().condition())) {
            return None;
        }
        range
            .clone()
            .flat_map(|block| cfg.blocks[block].instructions())
            .find(|&access| deciding.contains(&access) && polls(access))
    })
}
