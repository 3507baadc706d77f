//! Moves `local` variables, which arrive as globals, into the scratch memory of the thread that runs the group.

use crate::item::{Input, Item};
use crate::llvm::{Builder, Function, Op, Type, Value};
use crate::scratch::Scratch;
use crate::space;

/// The variables that a kernel uses, with their offsets in scratch.
pub struct LocalVariables {
    offsets: Vec<(Value, u64)>,
    pub bytes: u64,
}

impl LocalVariables {
    /// With `for_vectors`, each starts a cache line.
    pub fn lay_out(kernel: Function, scratch: &mut Scratch, for_vectors: bool) -> Self {
        let mut variables = Self { offsets: Vec::new(), bytes: 0 };
        for variable in kernel.instructions().into_iter().flat_map(Value::operands).flat_map(mentioned) {
            if variables.offsets.iter().all(|&(known, _)| known != variable) {
                let bytes = kernel.layout().size(variable.held_type());
                let align = variable.align().max(if for_vectors { 64 } else { 1 });
                variables.offsets.push((variable, scratch.reserve(bytes, align)));
                variables.bytes = variables.bytes.saturating_add(bytes);
            }
        }
        variables
    }

    pub fn move_to_scratch(&self, item: &Item) {
        // One copy of each address, at the top, keeps a phi's entries for one predecessor equal.
        let top = Builder::at_start(item.function.entry());
        let mut built = rustc_hash::FxHashMap::default();
        for instruction in item.function.instructions() {
            for (index, operand) in instruction.operands().into_iter().enumerate() {
                if !mentioned(operand).is_empty() {
                    let address = *built.entry(operand).or_insert_with(|| self.rebuild(operand, item, &top));
                    instruction.set_operand(index, address);
                }
            }
        }
    }

    fn rebuild(&self, constant: Value, item: &Item, builder: &Builder) -> Value {
        if let Some(&(_, offset)) = self.offsets.iter().find(|&&(variable, _)| variable == constant) {
            return builder.offset_by(item.param(Input::LocalMemory), offset as i64).in_bounds_if(true);
        }
        if mentioned(constant).is_empty() {
            return constant;
        }
        let parts: Vec<Value> =
            parts(constant).into_iter().map(|part| self.rebuild(part, item, builder)).collect();
        match (constant.op(), &parts[..]) {
            (Some(Op::LLVMGetElementPtr), _) => {
                builder.element_address(constant.indexed_type(), parts[0], &parts[1..])
            }
            (Some(op), &[only]) => builder.cast(op, only, constant.ty()),
            (Some(op), &[left, right]) => builder.binary(op, left, right),
            _ => builder.concatenate(&parts),
        }
    }
}

fn parts(constant: Value) -> Vec<Value> {
    if constant.is_constant_expression() {
        return constant.operands();
    }
    let can_hold_address = |ty: Type| ty.is_vector() && (ty.element().is_pointer() || ty.int_bits() >= 32);
    can_hold_address(constant.ty()).then(|| constant.constant_lanes()).flatten().unwrap_or_default()
}

/// The local variables in a constant.
fn mentioned(value: Value) -> Vec<Value> {
    if value.is_variable() && value.ty().address_space() == space::LOCAL {
        return vec![value];
    }
    parts(value).into_iter().flat_map(mentioned).collect()
}
