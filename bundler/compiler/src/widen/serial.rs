//! Runs an instruction for one active lane after another.

use super::Widener;
use crate::idioms::in_whole_bytes;
use crate::llvm::{Op, Type, Value};

impl Widener<'_> {
    /// Gives the vector of results, if the instruction has any.
    pub(super) fn one_lane_at_a_time(&mut self, instruction: Value) -> Option<Value> {
        let remark = match instruction.op() {
            _ if instruction.is_atomic() => "an atomic runs for one work-item at a time",
            _ if instruction.callee().is_some_and(|callee| callee.name().contains("serial_loop")) => {
                "a loop runs for one work-item at a time, as each retries an atomic or walks memory of its own"
            }
            Some(Op::LLVMCall) if instruction.intrinsic().is_none() => {
                "a call runs for one work-item at a time"
            }
            _ => "an operation with no vector form runs for one work-item at a time",
        };
        self.remark(instruction, remark);
        let (builder, ty) = (&self.builder, instruction.ty());
        let spill =
            |operand: Value| (!self.shapes.is_uniform(operand)).then(|| self.spill(self.vector(operand)));
        let spilled: Vec<Option<Value>> = instruction.operands().into_iter().map(spill).collect();
        let fields = match ty {
            _ if ty.is_void() || !instruction.is_used() => Vec::new(),
            _ if ty.is_struct() => ty.fields(),
            _ => vec![ty],
        };
        let results: Vec<Value> =
            fields.iter().map(|&field| builder.slot(self.wide(in_whole_bytes(field)))).collect();
        builder.for_each_lane(self.mask_or_all(), |lane| {
            let element = |slot: Value, ty: Type| builder.step(slot, lane, builder.layout().stored_size(ty));
            let own = |(operand, slot): (Value, &Option<Value>)| match *slot {
                Some(slot) => {
                    let stored = in_whole_bytes(operand.ty());
                    self.convert(builder.load(stored, element(slot, stored)).set_align(1), operand.ty())
                }
                None => self.base(operand),
            };
            let result = builder.copy(
                instruction,
                &instruction.operands().into_iter().zip(&spilled).map(own).collect::<Vec<_>>(),
            );
            for (index, &slot) in (0..).zip(&results) {
                let part = if ty.is_struct() { builder.field(result, index) } else { result };
                let part = self.convert(part, in_whole_bytes(part.ty()));
                builder.store(part, element(slot, part.ty())).set_align(1);
            }
        });
        let vectors: Vec<Value> = results
            .iter()
            .zip(fields)
            .map(|(&slot, field)| self.convert(builder.get(slot), self.wide(field)))
            .collect();
        if ty.is_struct() && !vectors.is_empty() {
            Some(builder.structure(&vectors))
        } else {
            vectors.first().copied()
        }
    }

    fn spill(&self, vector: Value) -> Value {
        self.builder.spill(self.convert(vector, in_whole_bytes(vector.ty())))
    }

    fn convert(&self, value: Value, to: Type) -> Value {
        if value.ty() == to { value } else { self.builder.resize(value, to) }
    }
}
