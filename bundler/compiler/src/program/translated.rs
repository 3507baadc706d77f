//! Makes bitcode that was SPIR-V fit kernel-lib. Its handles and some integers have other types than clang's.

use crate::llvm::{Builder, Module, Op, Type, Value};

/// A stride of 32 bits, as the tail of a mangled name has it, and one of 64.
const STRIDES: [&str; 2] = ["mj9ocl_event", "mm9ocl_event"];

pub fn mend_names(module: &Module) {
    for function in module.functions().into_iter().filter(|function| function.0.is_declaration()) {
        if let Some(start) = function.name().strip_suffix(STRIDES[0]) {
            let name = format!("{start}{}", STRIDES[1]);
            match module.function(&name) {
                Some(other) => function.0.replace_uses(other.0),
                None => function.0.set_name(&name),
            }
        }
    }
}

/// Handles must have become pointers.
pub fn mend_calls(module: &Module) {
    for call in module.definitions().into_iter().flat_map(|function| function.instructions()) {
        let Some(callee) = call.callee().filter(|callee| !callee.0.is_declaration()) else { continue };
        let (builder, wanted) = (Builder::before(call), callee.param_types());
        let given = call.operands();
        let fits = given.iter().map(|given| given.ty()).eq(wanted.iter().copied())
            && call.ty() == callee.result_type();
        if !fits && given.len() == wanted.len() {
            let args: Vec<Value> =
                given.into_iter().zip(wanted).map(|(given, ty)| convert(&builder, given, ty)).collect();
            let result = builder.call(callee, &args);
            if call.is_used() {
                call.replace_uses(convert(&builder, result, call.ty()));
            }
            call.erase();
        }
    }
}

fn convert(builder: &Builder, value: Value, to: Type) -> Value {
    match () {
        // A sampler's bits must stay in sight.
        () if to.is_pointer() && value.is(Op::LLVMIntToPtr) => {
            builder.cast(Op::LLVMIntToPtr, value.operand(0), to)
        }
        () if to.is_pointer() && value.ty().is_pointer() => builder.in_space(value, to.address_space()),
        () if to.int_bits() > 0 && value.ty().int_bits() > 0 => builder.resize(value, to),
        () => builder.bitcast(value, to),
    }
}
