//! Keeps the several results of a call or a compare-and-swap out of phis and selects, and from
//! crossing a barrier. The widener knows a struct only as such a result.

use rustc_hash::FxHashMap;

use crate::llvm::{Builder, Function, Op, Value};

/// Reads each field just where its struct is made. Says whether that left anything dead.
pub fn split_structs(function: Function) -> bool {
    let mut fields = Fields::default();
    for read in function.instructions().into_iter().filter(|read| read.is(Op::LLVMExtractValue)) {
        let whole = read.operand(0);
        if !whole.ty().is_struct() || whole.ty().fields().iter().any(|field| field.is_aggregate()) {
            continue;
        }
        if is_choice(whole) {
            read.replace_and_erase(fields.of(whole, read.field_index()));
        } else if whole.is_instruction() && whole.next() != Some(read) {
            Builder::after(whole).take(read);
        }
    }
    while let Some((phi, whole, index)) = fields.unfilled.pop() {
        for (value, from) in whole.incoming() {
            phi.add_incoming(fields.of(value, index), from);
        }
    }
    !fields.made.is_empty()
}

fn is_choice(value: Value) -> bool {
    matches!(value.op(), Some(Op::LLVMPHI | Op::LLVMSelect | Op::LLVMFreeze))
}

#[derive(Default)]
struct Fields {
    made: FxHashMap<(Value, u32), Value>,
    /// Each new phi, with the one that it is a field of.
    unfilled: Vec<(Value, Value, u32)>,
}

impl Fields {
    fn of(&mut self, whole: Value, index: u32) -> Value {
        if let Some(&field) = self.made.get(&(whole, index)) {
            return field;
        }
        let field = match whole.op() {
            None => whole.elements()[index as usize],
            Some(Op::LLVMPHI) => {
                let phi = Builder::before(whole).phi(whole.ty().fields()[index as usize]);
                self.unfilled.push((phi, whole, index));
                phi
            }
            Some(Op::LLVMSelect) => {
                let [yes, no] = [1, 2].map(|way| self.of(whole.operand(way), index));
                Builder::before(whole).select(whole.operand(0), yes, no)
            }
            Some(Op::LLVMFreeze) => Builder::before(whole).freeze(self.of(whole.operand(0), index)),
            Some(Op::LLVMInsertValue) if whole.field_index() == index => whole.operand(1),
            Some(Op::LLVMInsertValue) => self.of(whole.operand(0), index),
            Some(_) => Builder::after(whole).field(whole, index),
        };
        self.made.insert((whole, index), field);
        field
    }
}
