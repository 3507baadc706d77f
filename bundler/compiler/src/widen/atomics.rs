//! Folds a gang's atomics on one address into a single atomic.

use super::Widener;
use crate::llvm::{AtomicOp, Value};
use crate::passes::local_atomics::apply;

impl Widener<'_> {
    /// Gives what each lane would have read had they gone in order, or `None` if they must do so.
    pub(super) fn atomic(&self, atomic: Value) -> Option<Value> {
        let (builder, op, ty) = (&self.builder, atomic.atomic_op()?, atomic.ty());
        let address = atomic.address().filter(|&address| self.shapes.is_uniform(address) && ty.is_int())?;
        let sign_bit = 1 << (ty.int_bits() - 1);
        let (folding, neutral) = match op {
            AtomicOp::LLVMAtomicRMWBinOpAdd | AtomicOp::LLVMAtomicRMWBinOpSub => {
                (AtomicOp::LLVMAtomicRMWBinOpAdd, 0)
            }
            AtomicOp::LLVMAtomicRMWBinOpOr
            | AtomicOp::LLVMAtomicRMWBinOpXor
            | AtomicOp::LLVMAtomicRMWBinOpUMax => (op, 0),
            AtomicOp::LLVMAtomicRMWBinOpAnd | AtomicOp::LLVMAtomicRMWBinOpUMin => (op, -1),
            AtomicOp::LLVMAtomicRMWBinOpMax => (op, sign_bit),
            AtomicOp::LLVMAtomicRMWBinOpMin => (op, !sign_bit),
            _ => return None,
        };
        let (width, neutral) = (self.width(), self.wide(ty).constant(neutral));
        let operands = builder.select(self.mask_or_all(), self.vector(atomic.operand(1)), neutral);
        let fold = |a, b| apply(builder, folding, a, b);
        let first = builder.copy(atomic, &[self.base(address), builder.reduce(operands, fold)?]);
        let before = builder.shift_lanes(builder.scan(operands, neutral, fold)?, 1, neutral);
        apply(builder, op, builder.repeat(first, width), before)
    }
}
