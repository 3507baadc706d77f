//! Decides how a work-item's own `floatN` values lie in a gang's registers.

use crate::analysis::cfg::Cfg;
use crate::llvm::{Builder, Function, Machine, Op, Value};

/// Whether a value is computed by an operation on a vector that fills a register, or a good part of one.
pub fn is_whole_vector_work(value: Value, register_bits: u32) -> bool {
    let computes = value.is_binary() || value.is(Op::LLVMCall);
    computes
        && value.ty().is_vector()
        && value.block().function().layout().bits(value.ty()) >= register_bits.min(256).into()
}

/// Makes each element a value of its own, unless the code mostly treats them alike. Then they stay
/// side by side, as they are in memory, and no transposing is needed.
pub fn split_vectors(function: Function, cfg: &Cfg, register_bits: u32, machine: &Machine) {
    let is_splat = |shuffle: Value| {
        let sources = shuffle
            .is(Op::LLVMShuffleVector)
            .then(|| shuffle.shuffle_mask().into_iter().flatten().collect::<Vec<_>>());
        sources.is_some_and(|sources| sources.iter().all(|&source| source == sources[0]))
    };
    let singles_out = |instruction: Value| match instruction.op() {
        Some(Op::LLVMExtractElement) => true,
        Some(Op::LLVMInsertElement) => !instruction.users().into_iter().all(is_splat),
        Some(Op::LLVMShuffleVector) => !is_splat(instruction),
        _ => false,
    };
    let is_other_work = |value: Value| {
        singles_out(value) || value.ty().scalar().is_float() && (value.is_binary() || value.is(Op::LLVMCall))
    };
    let (whole, rest): (Vec<Value>, Vec<Value>) =
        cfg.instructions().partition(|&value| is_whole_vector_work(value, register_bits));
    let whole_work: u64 = whole.into_iter().map(|value| cfg.weight(value)).sum();
    let other_work: u64 =
        rest.iter().filter(|&&value| is_other_work(value)).map(|&value| cfg.weight(value)).sum();
    if whole_work <= other_work && rest.into_iter().any(singles_out) {
        machine.run(function, "scalarizer,early-cse,adce");
    }
}

/// Multiplies 64-bit lanes by a sum of two powers of two with shifts, and so not one by one.
pub fn shift_for_long_products(function: Function) {
    for product in function.instructions() {
        if !product.is(Op::LLVMMul) || !product.ty().is_vector() || product.ty().int_bits() != 64 {
            continue;
        }
        let lanes = product.operand(1).constant_lanes().unwrap_or_default();
        let factor = lanes.first().filter(|first| lanes.iter().all(|lane| lane == *first));
        let Some(factor) = factor.and_then(|lane| lane.as_int()).filter(|factor| factor.count_ones() == 2)
        else {
            continue;
        };
        let builder = Builder::before(product);
        let [low, high] = [factor.trailing_zeros(), 63 - factor.leading_zeros()]
            .map(|bit| builder.binary(Op::LLVMShl, product.operand(0), product.ty().constant(bit.into())));
        product.replace_and_erase(builder.add(low, high));
    }
}

/// Gives shuffles of `long3` and `double3` operands of four lanes. LLVM 22 would pad them to six,
/// a type on which its AVX-512 back end can crash.
pub fn pad_shuffled_triples(function: Function) {
    let is_of_triples = |shuffle: &Value| {
        shuffle.is(Op::LLVMShuffleVector) && {
            let ty = shuffle.operand(0).ty();
            ty.lanes() == 3 && function.layout().bits(ty.scalar()) == 64
        }
    };
    for shuffle in function.instructions().into_iter().filter(is_of_triples) {
        let builder = Builder::before(shuffle);
        let [first, second] = [0, 1].map(|side| {
            let triple = shuffle.operand(side);
            builder.concatenate(&[0, 1, 2, 2].map(|lane| builder.lane(triple, lane)))
        });
        let lanes = shuffle.shuffle_mask().into_iter().map(|lane| lane.map(|lane| lane + lane / 3));
        shuffle.replace_and_erase(builder.shuffle(first, second, lanes));
    }
}
