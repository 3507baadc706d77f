//! The calls through which the work-items of a sub-group see each other. A gang is then one sub-group.

use crate::item::{Input, Item};
use crate::llvm::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lockstep {
    Ballot,
    Barrier,
    Reduce,
    Scan,
    Shuffle,
}

impl Lockstep {
    pub fn of(instruction: Value) -> Option<Self> {
        Some(match instruction.primitive()?.strip_prefix("sub_group_")? {
            "ballot" => Self::Ballot,
            "barrier" => Self::Barrier,
            "reduce" => Self::Reduce,
            "scan" => Self::Scan,
            "shuffle" => Self::Shuffle,
            _ => return None,
        })
    }

    /// Whether all who make the call get one result.
    pub fn is_uniform(self, call: Value, is_uniform: impl Fn(Value) -> bool) -> bool {
        self != Self::Scan && (self != Self::Shuffle || is_uniform(call.operand(1)))
    }
}

pub fn has_sub_groups(item: &Item) -> bool {
    item.uses(Input::Lane)
        || item.uses(Input::SubGroup)
        || item.function.instructions().into_iter().any(|call| Lockstep::of(call).is_some())
}
