//! Makes atomics on global memory cheaper for a gang.

use std::ops::RangeInclusive;

use super::local_atomics::apply;
use crate::analysis::cfg::Cfg;
use crate::idioms::split_before;
use crate::llvm::{AtomicOp, Builder, Function, Op, Value};
use crate::space;

/// A minimum or maximum that would change nothing is only a read, which a gang does at once and
/// which takes no cache line from other cores.
pub fn skip_idle_extremes(function: Function) {
    use AtomicOp::{LLVMAtomicRMWBinOpMax as Max, LLVMAtomicRMWBinOpMin as Min};
    use AtomicOp::{LLVMAtomicRMWBinOpUMax as UMax, LLVMAtomicRMWBinOpUMin as UMin};
    for atomic in function.instructions() {
        let Some(op @ (Max | Min | UMax | UMin)) = atomic.atomic_op() else { continue };
        if atomic.is_used() || !atomic.is_relaxed() || atomic.operand(0).ty().address_space() != space::GLOBAL
        {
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
    super::serial_loops::outline_all(cfg, &retries)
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
