//! Turns `memcpy` and `memset` into loads and stores, which can be widened and need no C library.

use crate::analysis::address;
use crate::idioms::open_before;
use crate::llvm::{Builder, Function, Op, Type, Value};

const MAX_UNROLLED: i64 = 16;

/// True for a copy of memory, false for a fill, and none for anything else.
pub fn reads_a_source(call: Value) -> Option<bool> {
    match call.intrinsic()?.as_str() {
        "memcpy" | "memcpy.inline" | "memmove" => Some(true),
        "memset" | "memset.inline" => Some(false),
        _ => None,
    }
}

pub fn lower_memory_copies(function: Function) {
    for call in function.instructions() {
        let Some(copies) = reads_a_source(call) else { continue };
        let (to, from, length) = (call.operand(0), call.operand(1), call.operand(2));
        let align = call.argument_align(0).min(if copies { call.argument_align(1) } else { u32::MAX });
        let unit = unit_bytes(call, align);
        let ty = Type::int(8 * unit);
        let move_unit = |builder: &Builder, offset: Value| {
            let value = if copies {
                builder.load(ty, builder.offset(from, offset)).set_align(align.min(unit))
            } else {
                builder.mul(builder.resize(from, ty), ty.constant(0x0101_0101_0101_0101))
            };
            (value, builder.offset(to, offset))
        };
        if let Some(bytes) = length.as_int().filter(|&bytes| bytes <= MAX_UNROLLED * i64::from(unit)) {
            let builder = Builder::before(call);
            let units: Vec<_> = (0..bytes)
                .step_by(unit as usize)
                .map(|offset| move_unit(&builder, length.ty().constant(offset)))
                .collect();
            for (value, address) in units {
                builder.store(value, address).set_align(align.min(unit));
            }
        } else {
            let builder = open_before(call);
            let body = builder.new_block("copy");
            builder.branch(builder.is_zero(length), call.block(), body);
            builder.go_to(body);
            let may_overlap = call.intrinsic().as_deref() == Some("memmove");
            let backwards =
                may_overlap.then(|| builder.ult(builder.address_bits(from), builder.address_bits(to)));
            builder.count_up(length, unit.into(), |offset| {
                let mirrored = || builder.sub(builder.add_constant(length, -i64::from(unit)), offset);
                let (value, address) = move_unit(
                    &builder,
                    backwards.map_or(offset, |backwards| builder.select(backwards, mirrored(), offset)),
                );
                builder.store(value, address).set_align(align.min(unit));
            });
            builder.jump(call.block());
        }
        call.erase();
    }
}

/// A private array moves by its own elements, so that all accesses to it have one size.
fn unit_bytes(call: Value, align: u32) -> u32 {
    let layout = call.block().function().layout();
    let pointers = call.operands().into_iter().filter(|operand| operand.ty().is_pointer());
    let array = pointers.filter_map(address::object).find(|object| object.is(Op::LLVMAlloca));
    let mut element = array.map_or(Type::int(32), Value::held_type);
    while element.is_aggregate() || element.is_vector() {
        element = if element.is_struct() { Type::int(32) } else { element.element() };
    }
    let divides_length = call.operand(2).as_int().map_or(1, |bytes| 1 << bytes.trailing_zeros().min(3));
    align.min(divides_length).min(layout.align(element))
}
