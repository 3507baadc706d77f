//! Does arithmetic in 16 bits where its range allows, so that a register holds twice the lanes.
//!
//! C promotes every `uchar` to `int`, though sums of a few pixels need far less.

use rustc_hash::FxHashMap;

use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::llvm::{Builder, Op, Predicate, Type, Value};

/// The least and greatest value, as signed numbers.
#[derive(Clone, Copy)]
struct Range(i64, i64);

impl Range {
    fn spanning(values: impl IntoIterator<Item = i64> + Clone) -> Option<Self> {
        Some(Self(values.clone().into_iter().min()?, values.into_iter().max()?))
    }

    fn fits_signed(self) -> bool {
        self.0 >= i16::MIN.into() && self.1 <= i16::MAX.into()
    }

    fn fits_unsigned(self) -> bool {
        self.0 >= 0 && self.1 <= u16::MAX.into()
    }

    fn extend(self, builder: &Builder, narrow: Value, to: Type) -> Value {
        builder.cast(if self.fits_unsigned() { Op::LLVMZExt } else { Op::LLVMSExt }, narrow, to)
    }

    fn corners(self, other: Self, apply: impl Fn(i64, i64) -> i64) -> Option<Self> {
        Self::spanning([
            apply(self.0, other.0),
            apply(self.0, other.1),
            apply(self.1, other.0),
            apply(self.1, other.1),
        ])
    }
}

#[derive(Default)]
struct Narrower {
    /// For the 32-bit values that fit in 16 bits, signed or unsigned.
    ranges: FxHashMap<Value, Range>,
    narrowed: FxHashMap<Value, Value>,
    /// For sums that are too wide themselves: a wide term, and the narrow sum of the others.
    partial_sums: FxHashMap<Value, (Value, Value, Range)>,
}

/// Says whether it changed anything.
pub fn narrow_integers(cfg: &Cfg, shapes: &Shapes) -> bool {
    let mut narrower = Narrower::default();
    let mut replaced = Vec::new();
    for instruction in cfg.instructions().collect::<Vec<_>>() {
        let builder = Builder::before(instruction);
        if instruction.is(Op::LLVMICmp) && shapes.of_value(instruction).is_none() {
            replaced.extend(narrower.comparison(instruction, &builder).map(|new| (instruction, new)));
        }
        if instruction.is(Op::LLVMAdd)
            && instruction.ty().int_bits() == 32
            && shapes.of_value(instruction).is_none()
        {
            replaced.extend(narrower.partial_sum(instruction, &builder).map(|new| (instruction, new)));
        }
        let range = (instruction.ty().int_bits() == 32).then(|| narrower.derive(instruction)).flatten();
        let Some(range) = range.filter(|range| range.fits_signed() || range.fits_unsigned()) else {
            continue;
        };
        let narrow = narrower.rewrite(instruction, &builder);
        narrower.ranges.insert(instruction, range);
        narrower.narrowed.insert(instruction, narrow);
        if !instruction.is_cast() && shapes.of_value(instruction).is_none() {
            replaced.push((instruction, range.extend(&builder, narrow, instruction.ty())));
        }
    }
    replaced.iter().for_each(|&(old, new)| old.replace_uses(new));
    !replaced.is_empty()
}

impl Narrower {
    fn range(&self, value: Value) -> Option<Range> {
        let constant = || {
            Range::spanning(
                value.constant_lanes()?.into_iter().map(Value::as_int).collect::<Option<Vec<_>>>()?,
            )
        };
        self.ranges
            .get(&value)
            .copied()
            .or_else(constant)
            .filter(|range| range.fits_signed() || range.fits_unsigned())
    }

    fn narrow(&self, value: Value, builder: &Builder) -> Value {
        self.narrowed
            .get(&value)
            .copied()
            .unwrap_or_else(|| builder.resize(value, value.ty().with_scalar(Type::int(16))))
    }

    /// Whether two values can be compared in 16 bits, and if so whether as signed.
    fn common_sign(&self, a: Value, b: Value, is_signed: bool) -> Option<bool> {
        let (a, b) = (self.range(a)?, self.range(b)?);
        if a.fits_signed() && b.fits_signed() {
            Some(is_signed)
        } else {
            (a.fits_unsigned() && b.fits_unsigned()).then_some(false)
        }
    }

    fn derive(&self, instruction: Value) -> Option<Range> {
        let of = |index| self.range(instruction.operand(index));
        let natural = |index| of(index).filter(|range| range.0 >= 0);
        let shift = || of(1).filter(|shift| shift.0 >= 0 && shift.1 < 16);
        let source_bits = || Some(instruction.operand(0).ty().int_bits()).filter(|&bits| bits <= 16);
        match instruction.op()? {
            Op::LLVMZExt => Some(Range(0, (1 << source_bits()?) - 1)),
            Op::LLVMSExt => source_bits().map(|bits| Range(-1 << (bits - 1), (1 << (bits - 1)) - 1)),
            _ if instruction.is_sum() => of(0)?.corners(of(1)?, |a, b| a + b),
            Op::LLVMSub => of(0)?.corners(of(1)?, |a, b| a - b),
            Op::LLVMMul => of(0)?.corners(of(1)?, |a, b| a * b),
            Op::LLVMShl => of(0)?.corners(shift()?, |a, b| a << b),
            Op::LLVMLShr => natural(0)?.corners(shift()?, |a, b| a >> b),
            Op::LLVMAShr => of(0)?.corners(shift()?, |a, b| a >> b),
            Op::LLVMUDiv | Op::LLVMSDiv => {
                natural(0)?.corners(natural(1).filter(|divisor| divisor.0 > 0)?, |a, b| a / b)
            }
            Op::LLVMAnd => of(0)
                .and(of(1))
                .and(Some(Range(0, [0, 1].into_iter().filter_map(natural).map(|range| range.1).min()?))),
            Op::LLVMOr | Op::LLVMXor => {
                Some(Range(0, (natural(0)?.1.max(natural(1)?.1) as u64 + 1).next_power_of_two() as i64 - 1))
            }
            Op::LLVMSelect => Some(Range(of(1)?.0.min(of(2)?.0), of(1)?.1.max(of(2)?.1))),
            Op::LLVMShuffleVector => of(0).filter(|_| instruction.operand(1).is_undefined()),
            Op::LLVMCall => match instruction.intrinsic()?.as_str() {
                "abs" => {
                    of(0).filter(|range| range.fits_signed()).map(|range| Range(0, range.1.max(-range.0)))
                }
                name @ ("smin" | "smax" | "umin" | "umax") => {
                    self.common_sign(instruction.operand(0), instruction.operand(1), true)?;
                    let side = |index| if name.starts_with('u') { natural(index) } else { of(index) };
                    side(0)?.corners(side(1)?, if name.ends_with("min") { i64::min } else { i64::max })
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// For an instruction that [`Self::derive`] has found a range for.
    fn rewrite(&self, instruction: Value, builder: &Builder) -> Value {
        let (op, ty) = (
            instruction.op().expect("an instruction has an opcode"),
            instruction.ty().with_scalar(Type::int(16)),
        );
        let operand = |index| self.narrow(instruction.operand(index), builder);
        match op {
            Op::LLVMZExt => builder.resize(instruction.operand(0), ty),
            Op::LLVMSExt => builder.resize_signed(instruction.operand(0), ty),
            Op::LLVMSelect => builder.select(instruction.operand(0), operand(1), operand(2)),
            Op::LLVMShuffleVector => {
                builder.shuffle(operand(0), operand(0).ty().poison(), instruction.shuffle_mask())
            }
            Op::LLVMSDiv => builder.binary(Op::LLVMUDiv, operand(0), operand(1)),
            Op::LLVMAShr if self.range(instruction.operand(0)).is_some_and(Range::fits_unsigned) => {
                builder.binary(Op::LLVMLShr, operand(0), operand(1))
            }
            Op::LLVMCall => match instruction.intrinsic().unwrap_or_default().as_str() {
                "abs" => builder.intrinsic("abs", &[ty], &[operand(0), Type::bool().zero()]),
                name => {
                    let is_signed =
                        self.common_sign(instruction.operand(0), instruction.operand(1), true) == Some(true);
                    builder.intrinsic(
                        &format!("{}{}", if is_signed { 's' } else { 'u' }, &name[1..]),
                        &[ty],
                        &[operand(0), operand(1)],
                    )
                }
            },
            _ => builder.binary(op, operand(0), operand(1)),
        }
    }

    /// Adds the narrow terms of `wide + a + b` up first.
    fn partial_sum(&mut self, sum: Value, builder: &Builder) -> Option<Value> {
        let side = (0..2).find(|&side| {
            self.range(sum.operand(side)).is_some() && self.range(sum.operand(1 - side)).is_none()
        })?;
        let (wide, range, term) =
            (sum.operand(1 - side), self.range(sum.operand(side))?, self.narrow(sum.operand(side), builder));
        let earlier = self.partial_sums.get(&wide).filter(|_| wide.users().len() == 1);
        let joined = earlier.and_then(|&(rest, so_far, known)| {
            let range = known
                .corners(range, |a, b| a + b)
                .filter(|range| range.fits_signed() || range.fits_unsigned())?;
            Some((rest, builder.add(so_far, term), range))
        });
        self.partial_sums.insert(sum, joined.unwrap_or((wide, term, range)));
        joined.map(|(rest, narrow, range)| builder.add(rest, range.extend(builder, narrow, sum.ty())))
    }

    fn comparison(&self, comparison: Value, builder: &Builder) -> Option<Value> {
        use Predicate::*;
        let [left, right] = [0, 1].map(|side| comparison.operand(side));
        let stays_signed = self.common_sign(left, right, true).filter(|_| left.ty().int_bits() == 32)?;
        let predicate = match comparison.predicate() {
            LLVMIntSLT if !stays_signed => LLVMIntULT,
            LLVMIntSLE if !stays_signed => LLVMIntULE,
            LLVMIntSGT if !stays_signed => LLVMIntUGT,
            LLVMIntSGE if !stays_signed => LLVMIntUGE,
            same => same,
        };
        Some(builder.compare(predicate, self.narrow(left, builder), self.narrow(right, builder)))
    }
}
