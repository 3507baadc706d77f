//! Where cores' caches are not coherent, drops cached data wherever a kernel asks to see other cores' stores.
//!
//! Support routines do the dropping. Atomics are calls of such routines already.

use crate::llvm::{Builder, Function, Op, Type, Value};
use crate::space;

pub fn drop_stale_lines(function: Function) {
    let call = |builder: &Builder, name: &str, args: &[Value]| {
        let types: Vec<Type> = args.iter().map(|arg| arg.ty()).collect();
        builder.call(function.import(name, Type::void(), &types), args);
    };
    for instruction in function.instructions() {
        if instruction.is(Op::LLVMFence) {
            call(&Builder::before(instruction), "__clbake_forget_all", &[]);
            instruction.erase();
        } else if instruction.is(Op::LLVMLoad)
            && instruction.is_volatile()
            && instruction.operand(0).ty().address_space() == space::GLOBAL
        {
            let builder = Builder::before(instruction);
            let bytes = builder.layout().stored_size(instruction.ty());
            call(
                &builder,
                "__clbake_forget",
                &[instruction.operand(0), Type::int(32).constant(bytes as i64)],
            );
        }
    }
}
