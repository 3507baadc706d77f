//! Moves variables that arrive as LLVM's globals into memory that the launcher supplies.

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Function, Op, Value};
use crate::scratch::Scratch;
use crate::space;

/// Starts the names of what collectives and checks use, which is not the program's own local memory.
pub const GROUP_MEMORY: &str = "clbake.group_memory";

/// Variables with their offsets in one block of memory.
#[derive(Default)]
pub struct Variables {
    offsets: FxHashMap<Value, u64>,
    pub bytes: u64,
}

impl Variables {
    /// The `local` variables that a kernel uses. With `for_vectors`, each starts a cache line.
    pub fn local_to(kernel: Function, scratch: &mut Scratch, for_vectors: bool) -> Self {
        let mut variables = Self::default();
        let named = kernel.instructions().into_iter().flat_map(Value::operands).flat_map(mentioned);
        for variable in named.filter(|variable| variable.ty().address_space() == space::LOCAL) {
            variables.add(variable, kernel, scratch, if for_vectors { 64 } else { 1 });
        }
        variables
    }

    pub fn add(&mut self, variable: Value, beside: Function, block: &mut Scratch, align: u32) {
        self.offsets.entry(variable).or_insert_with(|| {
            let bytes = beside.layout().size(variable.held_type());
            self.bytes =
                self.bytes.saturating_add(if variable.name().starts_with(GROUP_MEMORY) { 0 } else { bytes });
            block.reserve(bytes, variable.align().max(align))
        });
    }

    pub fn are_named_in(&self, constant: Value) -> bool {
        mentioned(constant).iter().any(|variable| self.offsets.contains_key(variable))
    }

    /// Makes a function find them at `base`.
    pub fn move_to(&self, function: Function, base: Value) {
        // One copy of each address, at the top, keeps a phi's entries for one predecessor equal.
        let top = Builder::at_start(function.entry());
        let mut built = FxHashMap::default();
        for instruction in function.instructions() {
            for (index, operand) in instruction.operands().into_iter().enumerate() {
                if self.are_named_in(operand) {
                    let address = *built.entry(operand).or_insert_with(|| self.rebuild(operand, base, &top));
                    instruction.set_operand(index, address);
                }
            }
        }
    }

    fn rebuild(&self, constant: Value, base: Value, builder: &Builder) -> Value {
        if let Some(&offset) = self.offsets.get(&constant) {
            let address = builder.offset_by(base, offset as i64).in_bounds_if(true);
            return builder.in_space(address, constant.ty().address_space());
        }
        if !self.are_named_in(constant) {
            return constant;
        }
        let parts: Vec<Value> =
            constant.parts().into_iter().map(|part| self.rebuild(part, base, builder)).collect();
        match (constant.op(), &parts[..]) {
            (Some(Op::LLVMGetElementPtr), _) => {
                builder.element_address(constant.indexed_type(), parts[0], &parts[1..])
            }
            (Some(op), &[only]) => builder.cast(op, only, constant.ty()),
            (Some(op), &[left, right]) => builder.binary(op, left, right),
            _ if constant.ty().is_vector() => builder.concatenate(&parts),
            _ => builder.aggregate(constant.ty(), &parts),
        }
    }
}

/// The variables in a constant.
fn mentioned(value: Value) -> Vec<Value> {
    match () {
        () if value.is_variable() => vec![value],
        () if !value.is_constant() || value.as_function().is_some() => Vec::new(),
        () => value.parts().into_iter().flat_map(mentioned).collect(),
    }
}
