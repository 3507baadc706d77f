//! Keeps SPIR's struct layouts, which are the host's `cl_` ones, on a target with other rules.
//!
//! ARM32 aligns a 16-byte vector to 8 bytes, so a struct that holds one would shrink. `pin` has
//! turned the instructions' addresses into bytes; what is left is everything that has a type.

use super::pin::byte_steps;
use crate::llvm::{Builder, Function, Layout, Machine, Module, Op, Place, Type, Value};

/// The module must still have SPIR's data layout.
pub fn pin_layout(module: &Module, machine: &Machine) {
    let functions = module.definitions();
    let Some(first) = functions.first() else { return };
    let layouts = Layouts { spir: first.layout(), target: machine.layout() };
    // Given constants, a builder makes a constant, so its place does not matter.
    let builder = Builder::at_start(first.entry());
    let instructions = functions.iter().flat_map(|function| function.instructions());
    for user in instructions.chain(module.variables()) {
        while let Some(address) = layouts.moved_address_in(user) {
            address.replace_uses(byte_steps(&builder, address));
        }
    }
    drop(builder);
    for variable in module.variables().into_iter().filter(|variable| layouts.differ(variable.held_type())) {
        let align = variable.align().max(layouts.spir.align(variable.held_type()));
        module.redefine(variable, layouts.padded(variable.parts()[0])).set_align(align);
    }
    for function in functions {
        layouts.pin_structs_by_value(function);
        for local in function.instructions().into_iter().filter(|local| local.is(Op::LLVMAlloca)) {
            if layouts.differ(local.held_type()) {
                let slot = Builder::before(local).slot(layouts.block_like(local.held_type()));
                local.replace_and_erase(slot.set_align(local.align()));
            }
        }
    }
}

struct Layouts {
    spir: Layout,
    target: Layout,
}

impl Layouts {
    /// Whether any byte of the type would move.
    fn differ(&self, ty: Type) -> bool {
        let Self { spir, target } = self;
        if !ty.is_struct() {
            return ty.is_aggregate() && self.differ(ty.element());
        }
        let is_moved = |(field, index)| {
            spir.field_offset(ty, index) != target.field_offset(ty, index) || self.differ(field)
        };
        spir.size(ty) != target.size(ty) || ty.fields().into_iter().zip(0..).any(is_moved)
    }

    /// A constant address, among the operands of `user`, that steps through a type that would change.
    fn moved_address_in(&self, user: Value) -> Option<Value> {
        let is_compound =
            |value: &Value| value.is_constant() && !value.is_variable() && value.as_function().is_none();
        user.parts().into_iter().filter(is_compound).find_map(|constant| {
            let is_moved = constant.is(Op::LLVMGetElementPtr) && self.differ(constant.indexed_type());
            if is_moved { Some(constant) } else { self.moved_address_in(constant) }
        })
    }

    /// The same bytes, with the padding written out.
    fn padded(&self, constant: Value) -> Value {
        let ty = constant.ty();
        if !self.differ(ty) {
            return constant;
        }
        if constant.is_undefined() {
            return bytes(self.spir.size(ty)).poison();
        }
        let (mut parts, mut end) = (Vec::new(), 0);
        for (element, index) in constant.elements().into_iter().zip(0..) {
            let start = if ty.is_struct() { self.spir.field_offset(ty, index) } else { end };
            parts.extend([bytes(start - end).zero(), self.padded(element)]);
            end = start + self.spir.size(element.ty());
        }
        parts.push(bytes(self.spir.size(ty) - end).zero());
        Value::packed(&parts)
    }

    fn pin_structs_by_value(&self, function: Function) {
        for param in 0..function.params().len() {
            let Some(ty) = function.by_value_type(param) else { continue };
            if self.differ(ty) || self.spir.align(ty) != self.target.align(ty) {
                function.set_by_value_type(param, self.block_like(ty));
                // A call without the attribute goes by its callee's.
                for call in function.0.users().into_iter().filter(|user| user.is(Op::LLVMCall)) {
                    call.remove_call_attribute(Place::Param(param), "byval");
                }
            }
        }
    }

    /// A type that has, on any target, the size and alignment that `ty` has in SPIR.
    fn block_like(&self, ty: Type) -> Type {
        // No layout has a rule for a vector of an odd size, which is aligned to the next power of two.
        let aligner = Type::int(8).vector(self.spir.align(ty) / 2 + 1);
        Type::structure(&[aligner.array(0), bytes(self.spir.size(ty))])
    }
}

fn bytes(count: u64) -> Type {
    Type::int(8).array(count)
}
