//! Addresses that repeat a short pattern along the gang, such as those of `in[x / 2]`.

use super::Widener;
use crate::analysis::address::Linear;
use crate::llvm::{Op, Value};

const MAX_PERIOD: i64 = 8;

/// Each lane's distance in bytes from lane 0, if `holds`.
pub(super) struct Pattern {
    pub offsets: Vec<i64>,
    pub holds: Value,
}

impl Widener<'_> {
    pub(super) fn pattern(&self, pointer: Value) -> Option<Pattern> {
        let (builder, linear) = (&self.builder, Linear::of(pointer, self.builder.layout()));
        let (mut offsets, mut tests) = (vec![0; self.width() as usize], Vec::new());
        self.shapes.is_uniform(linear.base).then_some(())?;
        for &(term, weight) in linear.terms().iter().filter(|(term, _)| !self.shapes.is_uniform(*term)) {
            let (period, apply) = periodic(term)?;
            let index = term.operand(0);
            self.shapes.of_value(index).filter(|shape| shape.stride == 1 && !shape.loose)?;
            // Gangs mostly start at a multiple of the period.
            let phase =
                index.is_sum().then(|| index.operand(1).as_int()).flatten().unwrap_or(0).rem_euclid(period);
            for (offset, lane) in offsets.iter_mut().zip(phase..) {
                *offset += i64::from(weight) * (apply(lane) - apply(phase));
            }
            let (first, last) =
                (self.base(index), builder.add_constant(self.base(index), self.width().into()));
            tests.push(builder.eq(builder.and_constant(first, period - 1), first.ty().constant(phase)));
            tests.push(builder.slt(first.ty().constant(-1), builder.or(first, last)));
            tests.push(self.valid(index));
        }
        Some(Pattern { offsets, holds: builder.freeze(builder.all_of(tests)) })
    }
}

/// An operation on a number that is not negative, which does the same in each run of `period`.
fn periodic(term: Value) -> Option<(i64, impl Fn(i64) -> i64)> {
    let op = term.op().filter(|_| term.is_instruction() && term.is_binary() && term.ty().int_bits() >= 32)?;
    let constant = term.operand(1).as_int()?;
    let period = match op {
        Op::LLVMLShr | Op::LLVMAShr => 1 << constant.clamp(0, 32),
        Op::LLVMSDiv | Op::LLVMSRem => constant,
        Op::LLVMAnd | Op::LLVMOr | Op::LLVMXor => {
            // Above the period, the constant's bits are all alike but for the sign's.
            let low = if constant & MAX_PERIOD == 0 { constant } else { !constant }
                & (i64::MAX >> (64 - term.ty().int_bits()));
            (low as u64 + 1).next_power_of_two().try_into().ok()?
        }
        _ => return None,
    };
    let apply = move |number: i64| match op {
        Op::LLVMLShr | Op::LLVMAShr | Op::LLVMSDiv => number / period,
        Op::LLVMSRem => number % period,
        Op::LLVMAnd => number & constant,
        Op::LLVMOr => number | constant,
        _ => number ^ constant,
    };
    ((2..=MAX_PERIOD).contains(&period) && period.count_ones() == 1).then_some((period, apply))
}
