//! Tells at run time which space a generic pointer is in. Local and private memory are parts of scratch.

use std::mem::offset_of;
use std::ops::Range;

use clbake_format::abi::Context;

use crate::item::{Input, Item};
use crate::llvm::{Builder, Value};
use crate::space;

pub fn is_space_query(instruction: Value) -> bool {
    instruction.primitive().as_deref() == Some("space")
}

/// `private` is where in scratch the private variables lie.
pub fn answer_space_queries(item: &Item, private: Range<u64>) {
    for query in item.function.instructions().into_iter().filter(|&call| is_space_query(call)) {
        let builder = Builder::before(query);
        let usize = builder.layout().usize();
        let [address, scratch] =
            [query.operand(0), item.param(Input::Scratch)].map(|at| builder.address_bits(at));
        let offset = builder.sub(address, scratch);
        let end =
            builder.load(usize, builder.word(item.param(Input::Context), offset_of!(Context, scratch_bytes)));
        let is_private = builder.ult(
            builder.add_constant(offset, -(private.start as i64)),
            usize.constant((private.end - private.start) as i64),
        );
        let number = |space: u32| query.ty().constant(space.into());
        let shared = builder.select(builder.ult(offset, end), number(space::LOCAL), number(space::GLOBAL));
        query.replace_and_erase(builder.select(is_private, number(space::PRIVATE), shared));
    }
}
