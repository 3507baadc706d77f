//! The vector forms of instructions that only compute.

use super::Widener;
use super::transpose::Transposer;
use crate::idioms::is_division;
use crate::llvm::{Op, Value};
use crate::passes::byte_dots;

/// Intrinsics that work lane by lane and are overloaded on their result's type alone.
const ELEMENTWISE: &[&str] = &[
    "abs",
    "bitreverse",
    "bswap",
    "canonicalize",
    "ceil",
    "copysign",
    "ctlz",
    "ctpop",
    "cttz",
    "fabs",
    "floor",
    "fma",
    "fshl",
    "fshr",
    "maximum",
    "maximumnum",
    "maxnum",
    "minimum",
    "minimumnum",
    "minnum",
    "nearbyint",
    "rint",
    "roundeven",
    "sadd.sat",
    "smax",
    "smin",
    "sqrt",
    "ssub.sat",
    "trunc",
    "uadd.sat",
    "umax",
    "umin",
    "usub.sat",
];
/// Those overloaded on the type of their first operand.
const TESTS: &[&str] = &[
    "is.fpclass",
    "sadd.with.overflow",
    "smul.with.overflow",
    "ssub.with.overflow",
    "uadd.with.overflow",
    "umul.with.overflow",
    "usub.with.overflow",
];
/// Those overloaded on both.
const CONVERSIONS: &[&str] = &["fptosi.sat", "fptoui.sat", "scmp", "ucmp"];
/// Those whose second operand is an option, not a value.
const WITH_OPTION: &[&str] = &["abs", "ctlz", "cttz", "is.fpclass"];

pub fn is_elementwise(intrinsic: &str) -> bool {
    [ELEMENTWISE, TESTS, CONVERSIONS].iter().any(|list| list.contains(&intrinsic))
}

impl Widener<'_> {
    /// `None` if there is no vector form.
    pub(super) fn compute(&self, instruction: Value) -> Option<Value> {
        let (builder, op) = (&self.builder, instruction.op()?);
        let operand = |index| self.vector(instruction.operand(index));
        let result = match op {
            _ if is_division(instruction) => self.divide(instruction, op),
            _ if instruction.is_binary() => builder.binary(op, operand(0), operand(1)),
            _ if instruction.is_cast() => builder.cast(op, operand(0), self.wide(instruction.ty())),
            Op::LLVMFNeg => builder.negate_float(operand(0)),
            Op::LLVMFreeze if !instruction.ty().is_struct() => builder.freeze(operand(0)),
            Op::LLVMICmp | Op::LLVMFCmp => builder.compare_like(instruction, operand(0), operand(1)),
            Op::LLVMSelect => {
                let test = instruction.operand(0);
                let test = if self.shapes.is_uniform(test) && !test.ty().is_vector() {
                    self.base(test)
                } else {
                    builder.stretch(operand(0), instruction.ty().lanes() / test.ty().lanes())
                };
                builder.select(test, operand(1), operand(2))
            }
            Op::LLVMGetElementPtr if !instruction.ty().is_vector() => {
                let part = |part: Value| {
                    if self.shapes.is_uniform(part) { self.base(part) } else { self.vector(part) }
                };
                let parts: Vec<Value> = instruction.operands().into_iter().map(part).collect();
                let address = builder.element_address(instruction.indexed_type(), parts[0], &parts[1..]);
                if address.ty().is_vector() { address } else { builder.repeat(address, self.width()) }
            }
            Op::LLVMExtractValue => builder.field(operand(0), instruction.field_index()),
            Op::LLVMExtractElement => {
                self.component(instruction.operand(0), instruction.operand(1).as_int()? as u32)
            }
            Op::LLVMInsertElement => self.insert(instruction)?,
            Op::LLVMShuffleVector => self.shuffle(instruction),
            Op::LLVMCall if byte_dots::is_byte_dot(instruction) => {
                let sides = [0, 1].map(operand);
                let native = self.isa.arm_dot_product.then(|| byte_dots::on_arm(builder, instruction, sides));
                native.flatten().unwrap_or_else(|| byte_dots::in_pairs(builder, instruction, sides))
            }
            Op::LLVMCall => self.intrinsic(instruction)?,
            _ => return None,
        };
        let is_new = !instruction.operands().into_iter().any(|old| self.lanes_of(old).vector == Some(result));
        Some(if is_new { result.with_flags_of(instruction) } else { result })
    }

    fn intrinsic(&self, call: Value) -> Option<Value> {
        let name = call.intrinsic()?;
        let is_in = |list: &[&str]| list.contains(&name.as_str());
        let first = call.operands().first()?.ty();
        let types = match () {
            () if is_in(ELEMENTWISE) || is_in(TESTS) => vec![self.wide(first)],
            () if is_in(CONVERSIONS) => vec![self.wide(call.ty()), self.wide(first)],
            () => return None,
        };
        let argument =
            |(index, value)| if index == 1 && is_in(WITH_OPTION) { value } else { self.vector(value) };
        Some(self.builder.intrinsic(
            &name,
            &types,
            &call.operands().into_iter().enumerate().map(argument).collect::<Vec<_>>(),
        ))
    }

    fn transposer(&self) -> Transposer<'_> {
        Transposer { builder: &self.builder, width: self.width(), register_bits: self.isa.vector_bits }
    }

    /// One element of each lane's vector.
    fn component(&self, vector: Value, element: u32) -> Value {
        let count = vector.ty().lanes();
        if element >= count {
            return self.wide(vector.ty().element()).poison();
        }
        self.transposer().component(self.vector(vector), count, element)
    }

    /// A chain of insertions is one interleaving.
    fn insert(&self, insertion: Value) -> Option<Value> {
        let count = insertion.ty().lanes();
        let is_link = |link: Value| {
            link.is(Op::LLVMInsertElement)
                && link.block() == insertion.block()
                && super::has_vector_form(link)
        };
        if is_link(insertion) && insertion.users().into_iter().all(is_link) {
            // Only the end of the chain is ever looked at.
            return Some(self.wide(insertion.ty()).poison());
        }
        let mut parts = vec![None; count as usize];
        let mut rest = insertion;
        while rest.is_instruction() && rest.is(Op::LLVMInsertElement) && rest.block() == insertion.block() {
            let Some(part) = rest.operand(2).as_int().and_then(|element| parts.get_mut(element as usize))
            else {
                break;
            };
            part.get_or_insert_with(|| self.vector(rest.operand(1)));
            rest = rest.operand(0);
        }
        let complete =
            |(element, part): (u32, Option<Value>)| part.unwrap_or_else(|| self.component(rest, element));
        (rest != insertion)
            .then(|| self.transposer().interleave(&(0..).zip(parts).map(complete).collect::<Vec<_>>()))
    }

    fn shuffle(&self, shuffle: Value) -> Value {
        let (count, width, mask) = (shuffle.operand(0).ty().lanes(), self.width(), shuffle.shuffle_mask());
        let source =
            |lane: u32, element: u32| element / count * count * width + lane * count + element % count;
        let lanes = (0..width)
            .flat_map(|lane| mask.iter().map(move |element| element.map(|element| source(lane, element))));
        self.builder.shuffle(self.vector(shuffle.operand(0)), self.vector(shuffle.operand(1)), lanes)
    }
}
