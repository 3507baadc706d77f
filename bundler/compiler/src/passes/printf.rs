//! Turns each `printf`, and each report of a failed check, into a typed record for the launcher to format.

use std::mem::offset_of;

use clbake_format::abi::{Context, PrintfArg, printf_kind};

use crate::checked;
use crate::item::{Input, Item};
use crate::llvm::{Builder, Place, Type, Value};

pub fn is_printf(call: Value) -> bool {
    call.callee().is_some_and(|callee| callee.name() == "printf" && callee.0.is_declaration())
}

pub fn kind_of(argument: Type) -> u8 {
    match argument.scalar() {
        element if element.is_pointer() => printf_kind::POINTER,
        element if element.is_float() => printf_kind::FLOAT,
        _ => printf_kind::INTEGER,
    }
}

/// Says whether there was any.
pub fn lower_printf(item: &Item) -> bool {
    let service = |call: Value| match call.callee()?.name().as_str() {
        checked::FAIL => Some((call, offset_of!(Context, fail))),
        _ => is_printf(call).then_some((call, offset_of!(Context, printf))),
    };
    let calls: Vec<_> = item.function.instructions().into_iter().filter_map(service).collect();
    for &(call, service) in &calls {
        let args: Vec<Value> = [item.param(Input::Context)].into_iter().chain(call.operands()).collect();
        let types: Vec<Type> = args.iter().map(|arg| arg.ty()).collect();
        // A function of its own keeps the record on the stack, whatever becomes of the caller's variables.
        let printer = item.function.sibling("clbake.printf", call.ty(), &types);
        printer.0.make_internal();
        printer.add_attribute(Place::Function, "noinline");
        let (builder, params) = (Builder::at_end(printer.add_block("")), printer.params());
        builder.ret(Some(print(&builder, params[0], service, params[1], &params[2..])));
        let replacement = Builder::before(call).call(printer, &args);
        call.replace_and_erase(replacement);
    }
    !calls.is_empty()
}

/// `service` is the offset of a function in the context.
fn print(builder: &Builder, context: Value, service: usize, format: Value, values: &[Value]) -> Value {
    let (layout, byte, pointer) = (builder.layout(), Type::int(8), Type::pointer(0));
    const _: () = assert!(
        offset_of!(PrintfArg, kind) == size_of::<usize>()
            && offset_of!(PrintfArg, lanes) == size_of::<usize>() + 2
    );
    let record = Type::structure(&[pointer, byte, byte, byte]);
    let records = builder.slot(record.array(values.len() as u64));
    for (index, &value) in (0..).zip(values) {
        let (slot, element) = (builder.slot(value.ty()), value.ty().scalar());
        builder.store(value, slot);
        let [kind, bytes, lanes] =
            [kind_of(element).into(), layout.size(element) as i64, value.ty().lanes().into()]
                .map(|fact| byte.constant(fact));
        let address = builder.element_address(record, records, &[layout.usize().constant(index)]);
        builder.store(builder.structure(&[slot, kind, bytes, lanes]), address);
    }
    let callee = builder.load(pointer, builder.word(context, service));
    let args = [context, builder.in_space(format, 0), records, layout.usize().constant(values.len() as i64)];
    builder.call_pointer(Type::function(Type::int(32), &args.map(Value::ty)), callee, &args)
}
