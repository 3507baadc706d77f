//! The scalar side of affine values: lane 0, and the tests under which the other lanes follow from it.

use super::Widener;
use crate::analysis::rules::{Check, block_size};
use crate::idioms::is_division;
use crate::item::{Input, Item};
use crate::llvm::{Op, Predicate, Type, Value};

impl Widener<'_> {
    pub(super) fn base_of_result(&self, instruction: Value, stride: i64) -> Value {
        let builder = &self.builder;
        if let Some(Check::Unclamped { moving } | Check::Picks { moving }) = self.shapes.check(instruction) {
            return self.base(instruction.operand(moving));
        }
        let operands: Vec<Value> =
            instruction.operands().into_iter().map(|operand| self.base(operand)).collect();
        if self.shapes.check(instruction) == Some(Check::Unsaturated) {
            return builder.sub(operands[0], operands[1]);
        }
        let is_uniform =
            stride == 0 && instruction.operands().into_iter().all(|operand| self.shapes.is_uniform(operand));
        let is_hoisted = builder.block() == builder.function().entry();
        let op = instruction.op().expect("an instruction has an opcode");
        if is_division(instruction) && (is_hoisted || !is_uniform) {
            // LLVM drops a division's guard under a branch that implies it.
            return builder.divide(op, operands[0], operands[1]);
        }
        if is_uniform {
            return builder.copy(instruction, &operands);
        }
        // What the instruction promises of its operands holds only for lanes that run it.
        let keeps_promises = self.is_convergent();
        match op {
            _ if instruction.is_binary() => {
                let result = builder.binary(
                    if instruction.is_sum() { Op::LLVMAdd } else { op },
                    operands[0],
                    operands[1],
                );
                if keeps_promises && instruction.has_no_signed_wrap() && !operands.contains(&result) {
                    result.set_no_signed_wrap()
                } else {
                    result
                }
            }
            Op::LLVMZExt if instruction.is_non_negative_extension() => {
                builder.cast(Op::LLVMSExt, operands[0], instruction.ty())
            }
            _ if instruction.is_cast() => builder.cast(op, operands[0], instruction.ty()),
            Op::LLVMICmp => builder.compare_like(instruction, operands[0], operands[1]),
            Op::LLVMGetElementPtr => {
                builder.element_address(instruction.indexed_type(), operands[0], &operands[1..])
            }
            _ => builder.copy(instruction, &operands),
        }
    }

    /// Whether a checked shape holds for this gang.
    pub(super) fn validity(&self, instruction: Value) -> Value {
        let inherited = instruction.operands().into_iter().filter_map(|operand| self.lanes_of(operand).valid);
        self.builder.all_of(inherited.chain(self.own_test(instruction)))
    }

    /// Always false in the general version, which is not worth its extra copies of code.
    pub(super) fn is_true_for_all(&self, condition: Value) -> Value {
        match self.shapes.of_value(condition).and(self.version.guesses) {
            Some(_) => self.builder.and(self.valid(condition), self.builder.freeze(self.base(condition))),
            None => Type::bool().zero(),
        }
    }

    pub(super) fn own_test(&self, instruction: Value) -> Option<Value> {
        let builder = &self.builder;
        let operand = |index| instruction.operand(index);
        let test = match self.shapes.check(instruction)? {
            Check::Picks { moving } => {
                builder.eq(self.base(operand(0)), Type::bool().constant((moving == 1).into()))
            }
            Check::Unclamped { moving } => {
                let is_signed = !instruction.intrinsic()?.starts_with('u');
                let keeps = |end: Value| {
                    let mut operands = [end, end];
                    operands[1 - moving] = self.base(operand(1 - moving));
                    builder.eq(builder.copy(instruction, &operands), end)
                };
                builder.all_of([
                    keeps(self.base(operand(moving))),
                    keeps(self.last(operand(moving))),
                    self.does_not_wrap(operand(moving), is_signed),
                ])
            }
            Check::Unsaturated => {
                let ends = [self.base(operand(0)), self.last(operand(0))]
                    .map(|end| builder.ule(self.base(operand(1)), end));
                builder.all_of(ends.into_iter().chain([self.does_not_wrap(operand(0), false)]))
            }
            Check::Agrees => self.comparison_agrees(instruction),
            Check::OneQuotient => {
                let (dividend, divisor) = (self.base(operand(0)), self.base(operand(1)));
                let is_signed = matches!(instruction.op(), Some(Op::LLVMSDiv | Op::LLVMSRem));
                let remainder =
                    builder.divide(if is_signed { Op::LLVMSRem } else { Op::LLVMURem }, dividend, divisor);
                let fits = builder.ult(builder.add_constant(remainder, self.span(operand(0))), divisor);
                let are_positive =
                    is_signed.then(|| builder.slt(dividend.ty().constant(-1), builder.or(dividend, divisor)));
                builder
                    .all_of([fits, self.does_not_wrap(operand(0), is_signed)].into_iter().chain(are_positive))
            }
            Check::ShiftsOut => {
                let op = instruction.op()?;
                let shifted = |end| builder.binary(op, end, self.base(operand(1)));
                let agree = builder.eq(shifted(self.base(operand(0))), shifted(self.last(operand(0))));
                builder.and(agree, self.does_not_wrap(operand(0), op == Op::LLVMAShr))
            }
            Check::ShiftsEvenly => self.does_not_wrap(operand(0), instruction.is(Op::LLVMAShr)),
            Check::BlockBits { moving, ones } => {
                let (span, ty) = (self.span(operand(moving)), instruction.ty());
                let low = block_size(self.stride(operand(moving)), self.width()) - 1;
                let in_one_block = builder
                    .ule(builder.and_constant(self.base(operand(moving)), low), ty.constant(low - span));
                let other_bits = builder.and_constant(self.base(operand(1 - moving)), low);
                builder.and(in_one_block, builder.eq(other_bits, ty.constant(if ones { low } else { 0 })))
            }
        };
        Some(builder.freeze(test))
    }

    fn comparison_agrees(&self, comparison: Value) -> Value {
        let (builder, left, right) = (&self.builder, comparison.operand(0), comparison.operand(1));
        if comparison.is_equality() {
            let drift = self.span(left) - self.span(right);
            let (behind, ahead) = if drift > 0 { (left, right) } else { (right, left) };
            let gap = builder.sub(self.base(ahead), self.base(behind));
            return if drift == 0 {
                Type::bool().constant(1)
            } else {
                builder.ult(gap.ty().constant(drift.abs()), gap)
            };
        }
        let is_signed = matches!(
            comparison.predicate(),
            Predicate::LLVMIntSLT | Predicate::LLVMIntSLE | Predicate::LLVMIntSGT | Predicate::LLVMIntSGE
        );
        let first = builder.compare_like(comparison, self.base(left), self.base(right));
        let last = builder.compare_like(comparison, self.last(left), self.last(right));
        builder.all_of([
            builder.eq(first, last),
            self.does_not_wrap(left, is_signed),
            self.does_not_wrap(right, is_signed),
        ])
    }

    fn stride(&self, value: Value) -> i64 {
        self.shapes.of_value(value).expect("a tested value is affine").stride
    }

    /// From the first lane to the last.
    fn span(&self, value: Value) -> i64 {
        self.stride(value) * i64::from(self.width() - 1)
    }

    fn last(&self, value: Value) -> Value {
        self.builder.add_constant(self.base(value), self.span(value))
    }

    fn does_not_wrap(&self, value: Value, is_signed: bool) -> Value {
        if is_near_an_id(value, self.item, is_signed) {
            return Type::bool().constant(1);
        }
        let ends = [self.base(value), self.last(value)];
        let (low, high) = if self.span(value) < 0 { (ends[1], ends[0]) } else { (ends[0], ends[1]) };
        self.builder.compare(if is_signed { Predicate::LLVMIntSLE } else { Predicate::LLVMIntULE }, low, high)
    }
}

/// Ids stay well below 2^31, so neither one nor its close neighbours can wrap.
fn is_near_an_id(value: Value, item: &Item, may_be_negative: bool) -> bool {
    let is_id = |value| item.input_of(value).is_some_and(Input::is_per_item);
    let is_id = |value: Value| is_id(value) || value.is(Op::LLVMZExt) && is_id(value.operand(0));
    let near = if may_be_negative { -1024..1024 } else { 0..1024 };
    is_id(value)
        || value.is_sum()
            && is_id(value.operand(0))
            && value.operand(1).as_int().is_some_and(|by| near.contains(&by))
}
