//! Holds masks as vectors of 32-bit lanes, one register at a time, on ISAs with no mask registers.
//!
//! Left as vectors of `i1`, a mask that crosses a block is packed into narrow lanes and unpacked
//! again at each use. This runs last, as LLVM's own passes would undo it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::reachable;
use crate::idioms::{point_of_use, uses};
use crate::llvm::{Builder, Function, Op, Type, Value};
use crate::{Isa, plan};

pub fn widen_masks(function: Function, isa: Isa) {
    let register_lanes = plan::register_lanes(isa);
    let is_mask = |value: Value| {
        value.ty().is_vector()
            && value.ty().int_bits() == 1
            && value.ty().lanes().is_multiple_of(register_lanes)
            && value.ty().lanes().is_power_of_two()
    };
    let all = reachable(function.entry(), |_| false).into_iter().flat_map(|block| block.instructions());
    let masks: Vec<Value> = all.filter(|&value| is_mask(value)).collect();
    let travels = |mask: &Value| {
        mask.is(Op::LLVMPHI)
            || mask.users().iter().any(|user| user.block() != mask.block() || is_reduction(*user))
    };
    let chosen = connected(masks.iter().copied().filter(travels), is_mask);
    let masks: Vec<Value> = masks.into_iter().filter(|mask| chosen.contains(mask)).collect();
    let readers: Vec<_> = masks.iter().map(|&mask| uses(mask)).collect();
    let piece = Type::int(32).vector(register_lanes);
    let mut widener = MaskWidener { piece, pieces: FxHashMap::default(), bit_select: isa.bit_select };
    for &mask in &masks {
        let pieces = widener.define(mask);
        widener.pieces.insert(mask, pieces);
    }
    for &phi in masks.iter().filter(|mask| mask.is(Op::LLVMPHI)) {
        for (value, from) in phi.incoming() {
            let incoming = widener.pieces_of(value, &Builder::before(from.terminator()));
            widener.pieces[&phi]
                .iter()
                .zip(incoming)
                .for_each(|(piece, value)| piece.add_incoming(value, from));
        }
    }
    for (&mask, readers) in masks.iter().zip(readers) {
        for (user, operand) in
            readers.into_iter().filter(|&(user, _)| !(chosen.contains(&user) && is_logic(user)))
        {
            widener.rewrite_use(mask, user, operand);
        }
    }
}

/// Works lane by lane on masks alone.
fn is_logic(mask: Value) -> bool {
    let is_bitwise = matches!(
        mask.op(),
        Some(Op::LLVMAnd | Op::LLVMOr | Op::LLVMXor | Op::LLVMFreeze | Op::LLVMSelect | Op::LLVMPHI)
    );
    is_bitwise && mask.ty().int_bits() == 1
}

fn is_reduction(user: Value) -> bool {
    user.is(Op::LLVMBitCast) && user.ty().is_int()
}

/// The masks that logic joins to `seeds`.
fn connected(seeds: impl Iterator<Item = Value>, is_mask: impl Fn(Value) -> bool) -> FxHashSet<Value> {
    let (mut found, mut open) = (FxHashSet::default(), Vec::from_iter(seeds));
    while let Some(mask) = open.pop() {
        if mask.is_instruction() && is_mask(mask) && found.insert(mask) {
            open.extend(mask.users().into_iter().filter(|&user| is_logic(user)));
            open.extend(if is_logic(mask) { mask.operands() } else { Vec::new() });
        }
    }
    found
}

struct MaskWidener {
    piece: Type,
    pieces: FxHashMap<Value, Vec<Value>>,
    bit_select: bool,
}

fn blend_bits(builder: &Builder, mask: Value, yes: Value, no: Value) -> Value {
    let bits = |value| builder.bitcast(builder.freeze(value), mask.ty());
    let blend = builder.or(builder.and(mask, bits(yes)), builder.and(builder.not(mask), bits(no)));
    builder.bitcast(blend, yes.ty())
}

impl MaskWidener {
    fn split(&self, vector: Value, builder: &Builder) -> Vec<Value> {
        let lanes = self.piece.lanes();
        (0..vector.ty().lanes() / lanes)
            .map(|piece| builder.pick(vector, piece * lanes..(piece + 1) * lanes))
            .collect()
    }

    fn pieces_of(&self, mask: Value, builder: &Builder) -> Vec<Value> {
        let extend = || {
            self.split(mask, builder)
                .into_iter()
                .map(|piece| builder.resize_signed(piece, self.piece))
                .collect()
        };
        self.pieces.get(&mask).cloned().unwrap_or_else(extend)
    }

    fn define(&self, mask: Value) -> Vec<Value> {
        let count = (mask.ty().lanes() / self.piece.lanes()) as usize;
        if mask.is(Op::LLVMPHI) {
            return (0..count).map(|_| Builder::before(mask).phi(self.piece)).collect();
        }
        let builder = Builder::after(mask);
        if matches!(mask.op(), Some(Op::LLVMICmp | Op::LLVMFCmp)) {
            let [left, right] = [0, 1].map(|side| self.split(mask.operand(side), &builder));
            return left
                .into_iter()
                .zip(right)
                .map(|(left, right)| {
                    builder.resize_signed(builder.compare_like(mask, left, right), self.piece)
                })
                .collect();
        }
        if !is_logic(mask) {
            return self.pieces_of(mask, &builder);
        }
        let pieces = |operand: Value| {
            if operand.ty().is_vector() { self.pieces_of(operand, &builder) } else { vec![operand; count] }
        };
        let operands: Vec<Vec<Value>> = mask.operands().into_iter().map(pieces).collect();
        let combine = |piece: usize| match (
            mask.op(),
            &operands.iter().map(|operand| operand[piece]).collect::<Vec<_>>()[..],
        ) {
            (Some(op), &[left, right]) => builder.binary(op, left, right),
            (_, &[test, yes, no]) if test.ty().is_vector() => blend_bits(&builder, test, yes, no),
            (_, &[test, yes, no]) => builder.select(test, yes, no),
            (_, only) => builder.freeze(only[0]),
        };
        (0..count).map(combine).collect()
    }

    fn rewrite_use(&self, mask: Value, user: Value, operand: usize) {
        let builder = Builder::before(point_of_use(user, operand));
        let narrow = |piece: &Value| builder.slt(*piece, self.piece.zero());
        let pieces = &self.pieces[&mask];
        if is_reduction(user) {
            for test in user.users().into_iter().filter(|test| test.is(Op::LLVMICmp) && test.is_equality()) {
                let (op, across_lanes, extreme) = match test.operand(1).as_int() {
                    Some(0) => (Op::LLVMOr, "vector.reduce.umax", 0),
                    Some(-1) => (Op::LLVMAnd, "vector.reduce.umin", -1),
                    _ => continue,
                };
                let folded = pieces
                    .iter()
                    .copied()
                    .reduce(|all, piece| builder.binary(op, all, piece))
                    .expect("a mask has pieces");
                let bits = match self.bit_select {
                    true => builder.intrinsic(across_lanes, &[self.piece], &[folded]),
                    false => builder.mask_bits(narrow(&folded)),
                };
                test.replace_uses(builder.compare_like(test, bits, bits.ty().constant(extreme)));
            }
        } else if user.is(Op::LLVMSelect) && operand == 0 && user.ty().int_bits() != 1 {
            let [yes, no] = [1, 2].map(|side| self.split(user.operand(side), &builder));
            let by_bits = self.bit_select && [Type::int(32), Type::float()].contains(&user.ty().scalar());
            let blend = |((&test, yes), no)| match by_bits {
                true => blend_bits(&builder, test, yes, no),
                false => builder.select(narrow(&test), yes, no),
            };
            let blended: Vec<Value> = pieces.iter().zip(yes).zip(no).map(blend).collect();
            user.replace_uses(builder.concatenate(&blended));
        }
        user.set_operand(operand, builder.concatenate(&pieces.iter().map(narrow).collect::<Vec<_>>()));
    }
}
