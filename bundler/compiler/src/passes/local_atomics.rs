//! Makes atomics on local memory plain operations, since one thread runs a whole group.
//!
//! It runs after widening, which has put them one lane at a time.

use crate::llvm::{AtomicOp, Builder, Function, Op, Value};
use crate::space;

pub fn lower_local_atomics(function: Function) {
    for atomic in function.instructions() {
        let is_update = matches!(atomic.op(), Some(Op::LLVMAtomicRMW | Op::LLVMAtomicCmpXchg));
        let Some(address) =
            atomic.address().filter(|address| is_update && address.ty().address_space() == space::LOCAL)
        else {
            continue;
        };
        let builder = Builder::before(atomic);
        let old = builder.load(atomic.accessed_type(), address);
        let (new, result) = match atomic.atomic_op() {
            Some(op) => match apply(&builder, op, old, atomic.operand(1)) {
                Some(new) => (new, old),
                None => continue,
            },
            None => {
                let matches = builder.eq(old, atomic.operand(1));
                (builder.select(matches, atomic.operand(2), old), builder.structure(&[old, matches]))
            }
        };
        builder.store(new, address);
        atomic.replace_and_erase(result);
    }
}

/// What an atomic leaves in memory, for the operations that OpenCL has. It works on vectors too.
pub fn apply(builder: &Builder, op: AtomicOp, old: Value, operand: Value) -> Option<Value> {
    let extreme = |name| builder.intrinsic(name, &[old.ty()], &[old, operand]);
    Some(match op {
        AtomicOp::LLVMAtomicRMWBinOpXchg => operand,
        AtomicOp::LLVMAtomicRMWBinOpAdd => builder.add(old, operand),
        AtomicOp::LLVMAtomicRMWBinOpSub => builder.sub(old, operand),
        AtomicOp::LLVMAtomicRMWBinOpAnd => builder.and(old, operand),
        AtomicOp::LLVMAtomicRMWBinOpOr => builder.or(old, operand),
        AtomicOp::LLVMAtomicRMWBinOpXor => builder.xor(old, operand),
        AtomicOp::LLVMAtomicRMWBinOpMax => extreme("smax"),
        AtomicOp::LLVMAtomicRMWBinOpMin => extreme("smin"),
        AtomicOp::LLVMAtomicRMWBinOpUMax => extreme("umax"),
        AtomicOp::LLVMAtomicRMWBinOpUMin => extreme("umin"),
        _ => return None,
    })
}
