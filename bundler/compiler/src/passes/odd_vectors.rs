//! Keeps a gang's triples, and other vectors of no power of two, from crossing between blocks. LLVM
//! would pass them one element at a time.

use rustc_hash::FxHashMap;

use crate::analysis::cfg::reachable;
use crate::idioms::{point_of_use, uses};
use crate::llvm::{Builder, Function, Op, Type, Value};

pub fn confine_odd_vectors(function: Function) {
    let odd = || {
        let code = reachable(function.entry(), |_| false).into_iter().flat_map(|block| block.instructions());
        code.filter(|value| is_odd(value.ty())).collect::<Vec<_>>()
    };
    if odd().is_empty() {
        return;
    }
    for phi in odd().into_iter().rev().filter(|phi| phi.is(Op::LLVMPHI)) {
        if phi.users().into_iter().all(is_pick) {
            phi.users().into_iter().for_each(|pick| pick_before(phi, pick));
        } else {
            split_phi(phi);
        }
        phi.erase();
    }
    // Users first, as one that is copied takes its own operands along.
    odd().into_iter().rev().for_each(confine);
}

fn is_odd(ty: Type) -> bool {
    ty.is_vector() && ty.lanes().is_multiple_of(2) && !ty.lanes().is_power_of_two()
}

/// A shuffle that takes an ordinary vector out of one other.
fn is_pick(value: Value) -> bool {
    value.is(Op::LLVMShuffleVector) && value.operand(1).is_constant() && !is_odd(value.ty())
}

fn pick_before(phi: Value, pick: Value) {
    let picked = phi_of(phi, pick.ty(), |builder, value| builder.copy(pick, &[value, pick.operand(1)]));
    pick.replace_and_erase(picked);
}

fn split_phi(phi: Value) {
    let (count, ty) = pieces_of(phi.ty());
    let pieces = (0..count).map(|index| phi_of(phi, ty, |builder, value| piece(builder, value, index)));
    let pieces = pieces.collect();
    phi.replace_uses(join(&Builder::before(phi.block().body_start()), pieces));
}

/// A phi beside `phi`, of what `change` makes of each of its values.
fn phi_of(phi: Value, ty: Type, change: impl Fn(&Builder, Value) -> Value) -> Value {
    let (new, mut changed) = (Builder::before(phi).phi(ty), FxHashMap::default());
    for (value, from) in phi.incoming() {
        // A block that is named twice must give one value.
        let own = changed.entry(from).or_insert_with(|| change(&Builder::before(from.terminator()), value));
        new.add_incoming(*own, from);
    }
    new
}

fn confine(value: Value) {
    let (mut stand_ins, mut pieces) = (FxHashMap::default(), None);
    for (user, operand) in uses(value) {
        let block = point_of_use(user, operand).block();
        if block == value.block() {
            continue;
        }
        if is_pick(user) && !value.is(Op::LLVMShuffleVector) {
            Builder::after(value).take(user);
            continue;
        }
        let make = || {
            let builder = Builder::before(block.body_start());
            if value.is(Op::LLVMShuffleVector) {
                return builder.copy(value, &value.operands());
            }
            let split = || {
                (0..pieces_of(value.ty()).0)
                    .map(|index| piece(&Builder::after(value), value, index))
                    .collect()
            };
            join(&builder, Vec::clone(pieces.get_or_insert_with(split)))
        };
        user.set_operand(operand, *stand_ins.entry(block).or_insert_with(make));
    }
    if !value.is_used() && value.is(Op::LLVMShuffleVector) {
        value.erase();
    }
}

/// How many of the largest ordinary vectors make up an odd one, and their type.
fn pieces_of(ty: Type) -> (u32, Type) {
    let lanes = 1 << ty.lanes().trailing_zeros();
    (ty.lanes() / lanes, ty.scalar().vector(lanes))
}

fn piece(builder: &Builder, vector: Value, index: u32) -> Value {
    let lanes = pieces_of(vector.ty()).1.lanes();
    builder.pick(vector, index * lanes..(index + 1) * lanes)
}

fn join(builder: &Builder, mut pieces: Vec<Value>) -> Value {
    let lanes = pieces.len() as u32 * pieces[0].ty().lanes();
    pieces.resize(pieces.len().next_power_of_two(), pieces[0].ty().poison());
    builder.pick(builder.concatenate(&pieces), 0..lanes)
}
