//! Makes atomics on global memory cheaper for a gang.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::local_atomics::apply;
use crate::analysis::cfg::Cfg;
use crate::idioms::{copy_blocks, inlined_sibling, split_before};
use crate::llvm::{AtomicOp, Builder, Function, Op, Type, Value};
use crate::space;

/// A minimum or maximum that would change nothing is only a read, which a gang does at once and
/// which takes no cache line from other cores.
pub fn skip_idle_extremes(function: Function) {
    use AtomicOp::{LLVMAtomicRMWBinOpMax as Max, LLVMAtomicRMWBinOpMin as Min};
    use AtomicOp::{LLVMAtomicRMWBinOpUMax as UMax, LLVMAtomicRMWBinOpUMin as UMin};
    for atomic in function.instructions() {
        let Some(op @ (Max | Min | UMax | UMin)) = atomic.atomic_op() else { continue };
        if atomic.is_used() || atomic.operand(0).ty().address_space() != space::GLOBAL {
            continue;
        }
        let head = split_before(atomic);
        let update = split_before(atomic.next().expect("an atomic is no terminator"));
        head.terminator().erase();
        let builder = Builder::at_end(head);
        let seen = builder.load(atomic.ty(), atomic.operand(0));
        let would_be = apply(&builder, op, seen, atomic.operand(1)).expect("OpenCL has these operations");
        builder.branch(builder.eq(would_be, seen), update.successors()[0], update);
    }
}

/// Moves each compare-and-swap loop that cannot block into a function, so that a gang runs it one
/// work-item at a time. In lockstep, work-items with one address would keep failing each other.
///
/// Says whether it changed anything.
pub fn outline_retries(cfg: &Cfg) -> bool {
    let retries: Vec<_> = cfg.innermost_loops().filter(|range| only_retries(cfg, range)).collect();
    let mut changed = false;
    for range in retries {
        let mut exits =
            range.clone().flat_map(|block| &cfg.successors[block]).filter(|next| !range.contains(next));
        if let Some(&exit) = exits.next().filter(|&first| exits.all(|other| other == first)) {
            outline(cfg, range, exit);
            changed = true;
        }
    }
    changed
}

/// Whether the loop goes round only when a swap, of the value last seen at its address, has failed.
fn only_retries(cfg: &Cfg, range: &RangeInclusive<usize>) -> bool {
    let latch = cfg.blocks[*range.end()];
    let again_if = cfg.successors[*range.end()][0] == *range.start();
    let Some(swap) = latch.terminator().condition().and_then(|test| failed_swap(test, again_if)) else {
        return false;
    };
    let is_fresh = |seen: Value| {
        let seen = without_bitcasts(seen);
        seen.is(Op::LLVMLoad) && cfg.is_inside(seen, range) && seen.operand(0) == swap.operand(0)
            || field_of(seen, 0) == Some(swap)
    };
    let expected = without_bitcasts(swap.operand(1));
    let from_latch = || expected.incoming().into_iter().any(|(seen, from)| from == latch && is_fresh(seen));
    cfg.is_inside(swap, range) && (is_fresh(expected) || expected.is(Op::LLVMPHI) && from_latch())
}

/// The compare-and-swap that has failed whenever `test` is `outcome`.
fn failed_swap(test: Value, outcome: bool) -> Option<Value> {
    let both = |a, b| failed_swap(test.operand(a), outcome).or_else(|| failed_swap(test.operand(b), outcome));
    match test.op()? {
        Op::LLVMExtractValue if !outcome => field_of(test, 1),
        Op::LLVMXor if test.operand(1).is_all_ones() => failed_swap(test.operand(0), !outcome),
        Op::LLVMICmp
            if test.is_equality() && (test.predicate() == crate::llvm::Predicate::LLVMIntNE) == outcome =>
        {
            (0..2).find_map(|side| {
                field_of(test.operand(side), 0).filter(|swap| {
                    without_bitcasts(swap.operand(1)) == without_bitcasts(test.operand(1 - side))
                })
            })
        }
        Op::LLVMAnd if outcome => both(0, 1),
        Op::LLVMOr if !outcome => both(0, 1),
        Op::LLVMSelect if outcome && test.operand(2).as_int() == Some(0) => both(0, 1),
        Op::LLVMSelect if !outcome && test.operand(1).is_all_ones() => both(0, 2),
        _ => None,
    }
}

fn field_of(value: Value, index: u32) -> Option<Value> {
    (value.is(Op::LLVMExtractValue) && value.field_index() == index)
        .then(|| value.operand(0))
        .filter(|swap| swap.is(Op::LLVMAtomicCmpXchg))
}

fn without_bitcasts(value: Value) -> Value {
    if value.is(Op::LLVMBitCast) { without_bitcasts(value.operand(0)) } else { value }
}

fn outline(cfg: &Cfg, range: &RangeInclusive<usize>, exit: usize) {
    let (blocks, exit) = (&cfg.blocks[range.clone()], cfg.blocks[exit]);
    let before = cfg.blocks[cfg.predecessors()[*range.start()][0]];
    let results = exit.phis();
    let mut inputs = Vec::new();
    for operand in blocks
        .iter()
        .flat_map(|block| block.instructions())
        .chain(results.iter().copied())
        .flat_map(Value::operands)
    {
        // Addresses are passed in too, as local variables have yet to move.
        let is_outside = operand.is_param()
            || operand.is_variable()
            || operand.is_constant_expression()
            || operand.is_instruction() && !blocks.contains(&operand.block());
        if is_outside && !inputs.contains(&operand) {
            inputs.push(operand);
        }
    }
    let types = |values: &[Value]| values.iter().map(|value| value.ty()).collect::<Vec<_>>();
    let function =
        inlined_sibling(before.function(), "retry", Type::structure(&types(&results)), &types(&inputs));
    let (entry, end) = (Builder::at_end(function.add_block("")), Builder::at_end(function.add_block("")));
    let mut map: FxHashMap<Value, Value> = inputs.iter().copied().zip(function.params()).collect();
    map.extend([(before, &entry), (exit, &end)].map(|(old, new)| (old.as_value(), new.block().as_value())));
    copy_blocks(blocks, function, &mut map);
    let copy_of =
        |block: crate::llvm::Block| map[&block.as_value()].as_block().expect("a block's copy is a block");
    entry.jump(copy_of(blocks[0]));
    let copy_phi = |old: &Value| {
        let phi = end.phi(old.ty());
        old.incoming().into_iter().for_each(|(value, from)| {
            phi.add_incoming(map.get(&value).copied().unwrap_or(value), copy_of(from))
        });
        phi
    };
    end.ret(Some(end.structure(&results.iter().map(copy_phi).collect::<Vec<_>>())));
    let caller = Builder::before(before.terminator());
    let call = caller.call(function, &inputs);
    (0..).zip(results).for_each(|(index, phi)| phi.replace_and_erase(caller.field(call, index)));
    before.redirect(blocks[0], exit);
}
