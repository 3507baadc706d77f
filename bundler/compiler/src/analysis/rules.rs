//! How one instruction's shape follows from those of its operands.

use super::address;
use crate::llvm::{Layout, Op, Value};
use crate::passes::byte_dots::is_byte_dot;

/// A value that is `base + lane * stride`, in bytes for a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Affine {
    pub stride: i64,
    /// It holds only modulo 2^32, as after extending an index that may wrap. Addresses need no more.
    pub loose: bool,
    /// It holds only where a test at run time says so.
    pub checked: bool,
}

/// How a value differs between the work-items of a gang. `None` is in any way.
pub type Shape = Option<Affine>;

/// How the names start of the loops that are moved into functions, and only read.
pub const LONG_SUM: &str = "clbake.serial_loop.long.sum";

pub const UNIFORM: Shape = Some(Affine::exact(0));

impl Affine {
    /// No access with a larger stride gains from knowing it, and no gang's span overflows below it.
    const MAX_STRIDE: i64 = 1 << 16;

    pub const fn exact(stride: i64) -> Self {
        Self { stride, loose: false, checked: false }
    }

    /// Whether base and stride alone give every lane.
    pub fn is_exact(self) -> bool {
        !self.loose && !self.checked
    }

    fn with_doubts_of(self, other: Self) -> Self {
        Self { loose: self.loose | other.loose, checked: self.checked | other.checked, ..self }
    }
}

/// The shape of a value that is one or the other.
pub fn join(a: Shape, b: Shape) -> Shape {
    a.zip(b).filter(|(a, b)| a.stride == b.stride).map(|(a, b)| a.with_doubts_of(b))
}

/// The test under which an operation that is not linear keeps a shape. `moving` is the operand
/// with a stride; any other is the same in all lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    /// A minimum, maximum or absolute value leaves `moving` as it is.
    Unclamped { moving: usize },
    /// An unsigned subtraction that stops at zero does not have to.
    Unsaturated,
    /// A `select` picks `moving`.
    Picks { moving: usize },
    /// A comparison has one result in all lanes.
    Agrees,
    /// All lanes of the dividend have one quotient.
    OneQuotient,
    /// A right shift drops all bits that differ.
    ShiftsOut,
    /// A right shift drops no bit that differs, as when an id has been through a `short`.
    ShiftsEvenly,
    /// The gang lies in one aligned block, and the other operand's bits that address within such
    /// a block are all `ones`, or all zero.
    BlockBits { moving: usize, ones: bool },
}

/// The shape of an instruction that is no phi, with the test that it needs beyond its operands'.
pub fn derive(
    instruction: Value,
    width: u32,
    layout: Layout,
    shape_of: &impl Fn(Value) -> Shape,
) -> Option<(Affine, Option<Check>)> {
    let operands: Vec<Affine> = instruction.operands().into_iter().map(shape_of).collect::<Option<_>>()?;
    if operands.iter().all(|&operand| Some(operand) == UNIFORM) {
        return is_repeatable(instruction).then_some((Affine::exact(0), None));
    }
    let is_scalar = |value: Value| value.ty().is_int() || value.ty().is_pointer();
    if !is_scalar(instruction) || !is_pure(instruction) || !instruction.operands().into_iter().all(is_scalar)
    {
        return None;
    }
    let doubts = operands.iter().fold(Affine::exact(0), |all, &operand| all.with_doubts_of(operand));
    let strides: Vec<i64> = operands.iter().map(|operand| operand.stride).collect();
    if !doubts.loose && strides.iter().all(|&stride| stride == 0) {
        return Some((doubts, None));
    }
    let (stride, check) = match linear_stride(instruction, &strides, layout) {
        Some(stride) => (stride, None),
        None if doubts.loose && !instruction.is(Op::LLVMSelect) => return None,
        None => checked_stride(instruction, &strides, width).map(|(stride, check)| (stride, Some(check)))?,
    };
    let may_wrap = |index: Value, stride: i64| {
        stride != 0 && !index.is_param() && index.ty().int_bits() < layout.usize().int_bits()
    };
    let loose = match instruction.op()? {
        _ if layout.bits(instruction.ty()) <= 32 => false,
        Op::LLVMSExt | Op::LLVMZExt => doubts.loose || !instruction.operand(0).is_param(),
        Op::LLVMGetElementPtr => {
            doubts.loose || (1..strides.len()).any(|i| may_wrap(instruction.operand(i), strides[i]))
        }
        _ => doubts.loose,
    };
    let fits = stride.unsigned_abs() <= Affine::MAX_STRIDE as u64
        && (layout.bits(instruction.ty()) >= 32 || check == Some(Check::Agrees));
    fits.then_some((Affine { stride, loose, checked: doubts.checked || check.is_some() }, check))
}

/// Whether an instruction only computes, so that it may run anywhere its operands are known.
/// Divisions count, as their emitters guard them.
pub fn is_pure(instruction: Value) -> bool {
    match instruction.op() {
        Some(Op::LLVMCall) => {
            instruction.intrinsic().is_some() && !instruction.ty().is_void() || is_byte_dot(instruction)
        }
        Some(Op::LLVMPHI | Op::LLVMAlloca | Op::LLVMFence) | None => false,
        _ => instruction.address().is_none() && !instruction.is_terminator(),
    }
}

/// Whether running it once with the same operands does for the whole gang.
pub fn is_repeatable(instruction: Value) -> bool {
    match instruction.op() {
        Some(Op::LLVMAtomicRMW | Op::LLVMAtomicCmpXchg | Op::LLVMAlloca) => false,
        Some(Op::LLVMCall) => {
            instruction.intrinsic().is_some()
                || instruction.callee().is_some_and(|callee| callee.name().starts_with(LONG_SUM))
                || instruction
                    .primitive()
                    .is_some_and(|name| name == "byte_dot" || name.starts_with("apart_"))
        }
        _ => true,
    }
}

fn linear_stride(instruction: Value, strides: &[i64], layout: Layout) -> Option<i64> {
    let constant = || instruction.operand(1).as_int();
    match instruction.op()? {
        _ if instruction.is_sum() => strides[0].checked_add(strides[1]),
        Op::LLVMSub => strides[0].checked_sub(strides[1]),
        Op::LLVMMul => strides[0].checked_mul(constant()?),
        Op::LLVMShl => strides[0].checked_mul(1 << constant().filter(|shift| (0..31).contains(shift))?),
        Op::LLVMXor if constant() == Some(-1) => Some(-strides[0]),
        Op::LLVMTrunc | Op::LLVMSExt | Op::LLVMZExt | Op::LLVMPtrToInt => Some(strides[0]),
        Op::LLVMFreeze => Some(strides[0]),
        Op::LLVMSelect if strides[1] == strides[2] => Some(strides[1]),
        Op::LLVMGetElementPtr => {
            let stride_of = |index| {
                instruction.operands().iter().position(|&known| known == index).map_or(0, |i| strides[i])
            };
            let steps = address::steps(instruction, layout).1.into_iter();
            steps
                .map(|(index, bytes)| stride_of(index).checked_mul(bytes.try_into().ok()?))
                .try_fold(strides[0], |sum, part| sum.checked_add(part?))
        }
        _ => None,
    }
}

fn checked_stride(instruction: Value, strides: &[i64], width: u32) -> Option<(i64, Check)> {
    let op = instruction.op()?;
    if op == Op::LLVMSelect {
        let moving = if strides[1] != 0 && (strides[2] == 0 || strides[1] > strides[2]) { 1 } else { 2 };
        return Some((strides[moving], Check::Picks { moving }));
    }
    if op == Op::LLVMICmp {
        return instruction.operand(0).ty().is_int().then_some((0, Check::Agrees));
    }
    let moving = match *strides {
        [_, 0] => 0,
        [0, _] => 1,
        _ => return None,
    };
    let (stride, other) = (strides[moving], instruction.operand(1 - moving));
    // A constant that rules the test out for every gang is not worth it.
    let spans_gang = |period: i64| stride > 0 && period >= stride * i64::from(width);
    match op {
        Op::LLVMCall if moving == 0 && instruction.intrinsic()? == "usub.sat" => {
            Some((stride, Check::Unsaturated))
        }
        Op::LLVMCall => {
            let clamps =
                matches!(instruction.intrinsic()?.as_str(), "smin" | "smax" | "umin" | "umax" | "abs");
            clamps.then_some((stride, Check::Unclamped { moving }))
        }
        Op::LLVMUDiv | Op::LLVMSDiv | Op::LLVMURem | Op::LLVMSRem if moving == 0 => {
            let kept = if matches!(op, Op::LLVMURem | Op::LLVMSRem) { stride } else { 0 };
            spans_gang(other.as_int().unwrap_or(i64::MAX)).then_some((kept, Check::OneQuotient))
        }
        Op::LLVMLShr | Op::LLVMAShr
            if moving == 0
                && let Some(shift @ 1..=16) = other.as_int()
                && stride % (1 << shift) == 0 =>
        {
            Some((stride >> shift, Check::ShiftsEvenly))
        }
        Op::LLVMLShr | Op::LLVMAShr if moving == 0 => {
            spans_gang(other.as_int().map_or(i64::MAX, |shift| 1 << shift.clamp(0, 62)))
                .then_some((0, Check::ShiftsOut))
        }
        Op::LLVMAnd | Op::LLVMOr | Op::LLVMXor if stride > 0 => {
            let block = block_size(stride, width) - 1;
            let ones = match other.as_int().map(|bits| bits & block) {
                Some(0) => false,
                Some(bits) if bits == block && op == Op::LLVMAnd => true,
                Some(_) => return None,
                None => op == Op::LLVMAnd && looks_like_low_bits(other),
            };
            let kept = if op == Op::LLVMAnd && !ones { 0 } else { stride };
            Some((kept, Check::BlockBits { moving, ones }))
        }
        _ => None,
    }
}

/// The smallest aligned block that can hold a gang's values.
pub fn block_size(stride: i64, width: u32) -> i64 {
    (stride.unsigned_abs() * u64::from(width)).next_power_of_two() as i64
}

/// `n - 1` and `~(-1 << n)`, as against a single bit.
fn looks_like_low_bits(mask: Value) -> bool {
    match mask.op() {
        Some(Op::LLVMAdd | Op::LLVMXor) => mask.operand(1).as_int() == Some(-1),
        Some(Op::LLVMZExt | Op::LLVMSExt | Op::LLVMTrunc) => looks_like_low_bits(mask.operand(0)),
        _ => false,
    }
}
