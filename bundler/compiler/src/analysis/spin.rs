//! Finds loops that wait for another work-item, which a gang in lockstep could never leave.

use super::cfg::Cfg;
use super::guesses::closure;
use super::slope::step_of;
use crate::llvm::{AtomicOp, Op, Type, Value};
use crate::passes::barriers::is_barrier;
use crate::space;

/// The atomic or volatile access that such a loop polls.
pub fn find_spin(cfg: &Cfg) -> Option<Value> {
    if !cfg.instructions().any(|access| access.is_atomic() || access.is_volatile()) {
        return None;
    }
    cfg.loops.iter().find_map(|range| {
        let inside = |value| cfg.is_inside(value, range);
        let is_moving = |part: &Value| {
            part.is(Op::LLVMPHI) && cfg.position_of(*part) == *range.start() && !may_stay(*part, &inside)
        };
        let changes = |value| closure([value], inside).iter().any(is_moving);
        let code = || range.clone().flat_map(|block| cfg.blocks[block].instructions());
        // It is cut into regions, between which all the group's work-items move on.
        if code().any(is_barrier) {
            return None;
        }
        // Taking numbers from a queue gets somewhere with no help.
        let counts_alone = |access: Value| {
            matches!(
                access.atomic_op(),
                Some(AtomicOp::LLVMAtomicRMWBinOpAdd | AtomicOp::LLVMAtomicRMWBinOpSub)
            ) && access.operand(1).as_int().is_some_and(|step| step != 0)
                && code().filter(|other| other.is_atomic() || other.is_volatile()).count() == 1
        };
        let polls = |access: Value| {
            (access.is_atomic() || access.is_volatile())
                && access
                    .address()
                    .is_some_and(|at| at.ty().address_space() != space::PRIVATE && !changes(at))
                && !counts_alone(access)
        };
        // Any branch counts: one may set a flag that ends the loop later.
        let deciding =
            closure(range.clone().filter_map(|block| cfg.blocks[block].terminator().condition()), inside);
        let is_counted = |test: Option<Value>| {
            let is_counter = |part: &Value| !part.is(Op::LLVMPHI) || cfg.position_of(*part) == *range.start();
            let parts = closure(test, inside);
            let walks = parts.iter().any(is_moving);
            let is_data = |part: &Value| part.address().is_none() || walks && part.is_plain_load();
            test.is_some() && parts.iter().all(|part| is_data(part) && is_counter(part))
        };
        let mut exits =
            range.clone().filter(|&block| cfg.successors[block].iter().any(|next| !range.contains(next)));
        if exits.all(|exit| is_counted(cfg.blocks[exit].terminator().condition())) {
            return None;
        }
        code().find(|&access| deciding.contains(&access) && polls(access))
    })
}

/// Whether a turn of the loop can leave a phi of its header as it was.
fn may_stay(phi: Value, inside: &impl Fn(Value) -> bool) -> bool {
    let is_choice = |value: Value| inside(value) && matches!(value.op(), Some(Op::LLVMPHI | Op::LLVMSelect));
    let is_flag = |step: Value| step.is_cast() && step.operand(0).ty() == Type::bool();
    let choices = closure([phi], is_choice);
    choices.iter().flat_map(|choice| choice.operands()).any(|next| {
        next == phi || step_of(phi, next).is_some_and(|(step, _)| is_choice(step) || is_flag(step))
    })
}
