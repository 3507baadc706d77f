//! Finds where the rest of a row has nothing to do, as in each step of a tree reduction.
//!
//! From `if (id < n) ...` it makes a function that says, of one work-item, that neither it nor any
//! later one in its row has an effect of its own. The wrapper then stops there.

use rustc_hash::FxHashMap;

use crate::analysis::cfg::Cfg;
use crate::analysis::guesses::closure;
use crate::analysis::rules::is_pure;
use crate::analysis::shapes::Shapes;
use crate::analysis::slope::{Leaf, slope};
use crate::idioms::{copy_blocks, inlined_sibling};
use crate::item::{Input, Item};
use crate::llvm::{Block, Builder, Function, Op, Predicate, Type, Value};

/// No value that starts below this, and grows by no more than this across a group, can wrap.
const SAFE_RANGE: i64 = 1 << 30;

/// `shapes` are among a gang along `axis`.
pub fn spent_test(
    region: &Item,
    cfg: &Cfg,
    shapes: &Shapes,
    axis: usize,
    max_group_size: u32,
) -> Option<Function> {
    // The gangs that have run have made those stores too.
    let is_shared_store = |store: Value| {
        store.is(Op::LLVMStore) && store.operands().into_iter().all(|part| shapes.is_uniform(part))
    };
    let is_idle = |block: usize| {
        let has_no_effect = |value: Value| {
            is_pure(value)
                || value.is_terminator()
                || value.is(Op::LLVMPHI)
                || value.is(Op::LLVMFence)
                || value.is(Op::LLVMLoad) && !value.is_volatile()
        };
        cfg.depth[block] == 0
            && cfg.blocks[block].instructions().into_iter().all(|value| {
                has_no_effect(value) || is_shared_store(value) && shapes.frontiers.is_convergent(block)
            })
    };
    let mut is_reached = vec![false; cfg.blocks.len()];
    is_reached[0] = true;
    let mut idle = Vec::new();
    for block in 0..cfg.blocks.len() {
        if is_reached[block] && is_idle(block) {
            cfg.successors[block].iter().for_each(|&next| is_reached[next] = true);
            idle.push(block);
        }
    }
    let can_finish = idle.iter().any(|&block| cfg.successors[block].is_empty());
    if !can_finish || !idle.iter().any(|&block| shapes.splits(block)) {
        return None;
    }

    let test = inlined_sibling(region.function, "is_spent", Type::bool(), &region.function.param_types());
    let mut map: FxHashMap<Value, Value> = region.function.params().into_iter().zip(test.params()).collect();
    let blocks: Vec<Block> = idle.iter().map(|&block| cfg.blocks[block]).collect();
    copy_blocks(&blocks, test, &mut map);
    let busy = test.add_block("busy");
    Builder::at_end(busy).ret(Some(Type::bool().zero()));
    let originals: FxHashMap<Value, Value> = map.iter().map(|(&original, &copy)| (copy, original)).collect();
    let prover =
        Prover { region, shapes, axis, max_slope: SAFE_RANGE / i64::from(max_group_size), originals };
    for block in blocks {
        let copy = map[&block.as_value()].as_block().expect("a block's copy is a block");
        block
            .successors()
            .into_iter()
            .filter(|next| !map.contains_key(&next.as_value()))
            .for_each(|next| copy.redirect(next, busy));
        copy.instructions().into_iter().filter(|store| store.is(Op::LLVMStore)).for_each(Value::erase);
        let end = copy.terminator();
        if end.is(Op::LLVMRet) {
            Builder::before(end).ret(Some(Type::bool().constant(1)));
            end.erase();
        } else if let Some(condition) = end.condition() {
            let stays = prover.stays(condition, &Builder::before(end));
            crate::idioms::open_before(end).branch(stays, copy, busy);
        }
    }
    Some(test)
}

struct Prover<'a> {
    region: &'a Item,
    shapes: &'a Shapes,
    axis: usize,
    max_slope: i64,
    originals: FxHashMap<Value, Value>,
}

impl Prover<'_> {
    fn is_uniform(&self, copy: Value) -> bool {
        copy.is_constant() || self.shapes.is_uniform(self.originals[&copy])
    }

    /// Whether all later work-items of the row see the condition as this one does.
    fn stays(&self, condition: Value, builder: &Builder) -> Value {
        if self.is_uniform(condition) {
            return Type::bool().constant(1);
        }
        let decisive = match (condition.op(), &condition.operands()[..]) {
            (Some(Op::LLVMICmp), _) => {
                return self.is_past(condition, builder).unwrap_or(Type::bool().zero());
            }
            (Some(Op::LLVMAnd), &[a, b]) => Some((a, b, 0)),
            (Some(Op::LLVMOr), &[a, b]) => Some((a, b, 1)),
            (Some(Op::LLVMSelect), &[a, b, no]) if no.as_int() == Some(0) => Some((a, b, 0)),
            (Some(Op::LLVMSelect), &[a, yes, b]) if yes.is_all_ones() => Some((a, b, 1)),
            _ => None,
        };
        let Some((a, b, deciding)) = decisive else { return Type::bool().zero() };
        let [a_stays, b_stays] = [a, b].map(|side| self.stays(side, builder));
        let decides = |side: Value, stays| {
            builder.and(stays, builder.eq(builder.freeze(side), Type::bool().constant(deciding)))
        };
        builder.or(builder.and(a_stays, b_stays), builder.or(decides(a, a_stays), decides(b, b_stays)))
    }

    /// Whether the side of a comparison that rises along the row has gone past the other.
    fn is_past(&self, comparison: Value, builder: &Builder) -> Option<Value> {
        let side = (0..2).find(|&side| {
            self.is_uniform(comparison.operand(1 - side)) && comparison.operand(side).ty().is_int()
        })?;
        let (rising, bound) = (comparison.operand(side), comparison.operand(1 - side));
        let parts = closure([rising], |part| !self.is_uniform(part));
        if parts.iter().any(|part| part.is_cast() && !part.operand(0).is_param()) {
            return None;
        }
        let leaf = |part: Value| match self
            .originals
            .get(&part)
            .and_then(|&original| self.region.input_of(original))
        {
            Some(Input::GlobalId(axis) | Input::LocalId(axis)) if axis == self.axis => {
                Leaf::Changes(part.ty().constant(1))
            }
            _ if self.is_uniform(part) => Leaf::Fixed,
            _ => Leaf::Compound,
        };
        let slope = slope(rising, builder, &leaf)?;
        let is_safe = builder.and(
            builder.ult(slope, slope.ty().constant(self.max_slope)),
            builder.ult(rising, rising.ty().constant(SAFE_RANGE)),
        );
        // At the bound, `rising < bound` and `rising >= bound` have already turned.
        let turns_at_bound = match comparison.predicate() {
            Predicate::LLVMIntSLT | Predicate::LLVMIntULT | Predicate::LLVMIntSGE | Predicate::LLVMIntUGE => {
                side == 0
            }
            _ => side == 1 && !comparison.is_equality(),
        };
        let is_past = if turns_at_bound { builder.ule(bound, rising) } else { builder.ult(bound, rising) };
        Some(builder.freeze(builder.and(is_safe, is_past)))
    }
}
