//! Gives generic pointers their named address space wherever that can be told.

use crate::llvm::{Builder, Function, Machine, Module, Op, Type, Value};
use crate::passes::spaces::is_space_query;
use crate::{Error, space};

/// `to_global` and its kin become a test of the pointer's space.
pub fn lower_checked_casts(module: &Module) {
    for name in ["__to_global", "__to_local", "__to_private"] {
        let Some(cast) = module.function(name) else { continue };
        let query = cast.import("__clbake_space", Type::int(32), &cast.param_types());
        for call in cast.0.users() {
            let (builder, wanted) = (Builder::before(call), call.ty().address_space());
            let found = builder.call(query, &[call.operand(0)]);
            let fits = builder.eq(found, found.ty().constant(wanted.into()));
            call.replace_and_erase(builder.select(
                fits,
                builder.in_space(call.operand(0), wanted),
                call.ty().zero(),
            ));
        }
    }
}

/// The functions must have been inlined.
pub fn infer_spaces(module: &Module, machine: &Machine) -> Result<(), Error> {
    let is_generic = |value: Value| value.ty().is_pointer() && value.ty().address_space() == space::GENERIC;
    let has_generic =
        |function: &Function| function.instructions().into_iter().flat_map(Value::operands).any(is_generic);
    let functions: Vec<Function> = module.definitions().into_iter().filter(has_generic).collect();
    if functions.is_empty() {
        return Ok(());
    }
    // LLVM's pass asks the target which space is the generic one.
    let spirv = Machine::for_triple("spirv64-unknown-unknown")?;
    for function in functions {
        machine.run(function, "sroa,early-cse,simplifycfg");
        spirv.run(function, "infer-address-spaces");
        for query in function.instructions().into_iter().filter(|&call| is_space_query(call)) {
            let pointer = query.operand(0);
            if pointer.is(Op::LLVMAddrSpaceCast) {
                query.replace_and_erase(query.ty().constant(pointer.operand(0).ty().address_space().into()));
            }
        }
    }
    Ok(())
}
