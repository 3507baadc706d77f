//! Few ISAs divide vectors of integers, but floating point can give the exact quotient.

use super::Widener;
use crate::idioms::is_safe_divisor;
use crate::llvm::{Op, Type, Value};

impl Widener<'_> {
    pub(super) fn divide(&self, division: Value, op: Op) -> Value {
        let builder = &self.builder;
        let [dividend, divisor] = [0, 1].map(|index| self.vector(division.operand(index)));
        let is_signed = matches!(op, Op::LLVMSDiv | Op::LLVMSRem);
        let is_shift = |lanes: Vec<Value>| {
            lanes.iter().all(|lane| lane.as_int().is_some_and(|by| by.unsigned_abs().is_power_of_two()))
        };
        let quotient = match dividend.ty().int_bits() {
            64 if self.isa.long_vectors && !division.operand(1).constant_lanes().is_some_and(is_shift) => {
                self.long_quotient(division, is_signed)
            }
            _ if is_safe_divisor(division.operand(1)) => return builder.binary(op, dividend, divisor),
            ..=16 => self.short_quotient(division, Type::float(), is_signed),
            17..=32 if self.isa.double_vectors => self.short_quotient(division, Type::double(), is_signed),
            _ => return builder.divide(op, dividend, divisor),
        };
        if matches!(op, Op::LLVMSDiv | Op::LLVMUDiv) {
            quotient
        } else {
            builder.sub(dividend, builder.mul(quotient, divisor))
        }
    }

    /// For a `float` type with digits to spare.
    fn short_quotient(&self, division: Value, float: Type, is_signed: bool) -> Value {
        let builder = &self.builder;
        let (to_float, to_int) =
            if is_signed { (Op::LLVMSIToFP, Op::LLVMFPToSI) } else { (Op::LLVMUIToFP, Op::LLVMFPToUI) };
        let real = |int: Value| builder.cast(to_float, int, int.ty().with_scalar(float));
        let (dividend, divisor) = (self.vector(division.operand(0)), division.operand(1));
        let exact = if self.shapes.is_uniform(divisor) {
            // A reciprocal that is a shade too large still lands exact multiples on their quotient,
            // and lifts no other dividend to the next.
            let shade = if float == Type::float() { 2f64.powi(-20) } else { 2f64.powi(-40) };
            builder.binary(Op::LLVMFMul, real(dividend), self.reciprocals(divisor, 1.0 + shade, real))
        } else {
            builder.binary(Op::LLVMFDiv, real(dividend), real(self.vector(divisor)))
        };
        builder.cast(to_int, exact, dividend.ty())
    }

    /// Two estimates that never overshoot leave less than twice the divisor.
    fn long_quotient(&self, division: Value, is_signed: bool) -> Value {
        let builder = &self.builder;
        let [dividend, divisor] = [0, 1].map(|index| self.vector(division.operand(index)));
        let ty = dividend.ty();
        let size = |int: Value| match is_signed {
            true => builder.intrinsic("abs", &[int.ty()], &[int, Type::bool().zero()]),
            false => int,
        };
        let real = |int: Value| builder.cast(Op::LLVMUIToFP, int, int.ty().with_scalar(Type::double()));
        // Four roundings err by at most 2^-51 between them.
        let reciprocal = self.reciprocals(division.operand(1), 1.0 - 2f64.powi(-50), |int| real(size(int)));
        let (mut quotient, mut left) = (ty.zero(), size(dividend));
        for _ in 0..2 {
            let part = builder.cast(Op::LLVMFPToUI, builder.binary(Op::LLVMFMul, real(left), reciprocal), ty);
            quotient = builder.add(quotient, part);
            left = builder.sub(left, builder.mul(part, size(divisor)));
        }
        quotient = builder.add(quotient, builder.resize(builder.ule(size(divisor), left), ty));
        let is_negative = builder.slt(builder.xor(dividend, divisor), ty.zero());
        if is_signed {
            builder.select(is_negative, builder.sub(ty.zero(), quotient), quotient)
        } else {
            quotient
        }
    }

    /// `above / real(divisor)` in each lane.
    fn reciprocals(&self, divisor: Value, above: f64, real: impl Fn(Value) -> Value) -> Value {
        let invert = |below: Value| self.builder.binary(Op::LLVMFDiv, below.ty().real(above), below);
        match self.shapes.is_uniform(divisor) {
            true => self.builder.repeat(invert(real(self.base(divisor))), self.width()),
            false => invert(real(self.vector(divisor))),
        }
    }
}
