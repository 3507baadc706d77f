//! Turns arithmetic on `half` into `float` arithmetic between kernel-lib's conversions.
//!
//! A `float` has enough digits that rounding twice does no harm. Where the ISA has the instructions,
//! LLVM puts the pieces together again.

use super::contract;
use crate::llvm::{Builder, Module, Op, Type, Value};
use crate::{Settings, Target};

fn is_half(value: Value) -> bool {
    value.ty().scalar() == Type::half()
}

/// kernel-lib must be linked afterwards.
pub fn lower_halves(module: &Module, target: &Target, settings: &Settings) {
    for function in module.definitions() {
        let is_open = |&call: &Value| is_half(call) && contract::is_open(call);
        for call in function.instructions().into_iter().filter(|call| settings.no_contract && is_open(call)) {
            call.replace_and_erase(contract::split(call));
        }
        for instruction in function.instructions() {
            let stays = target.isa.half_arithmetic && is_open(&instruction);
            if !stays && (is_half(instruction) || instruction.operands().into_iter().any(is_half)) {
                lowered(&Builder::before(instruction), instruction)
                    .inspect(|&new| instruction.replace_and_erase(new));
            }
        }
    }
}

fn lowered(builder: &Builder, instruction: Value) -> Option<Value> {
    let (op, ty) = (instruction.op()?, instruction.ty());
    let (floats, shorts) = (ty.with_scalar(Type::float()), ty.with_scalar(Type::int(16)));
    let bits = |index| builder.bitcast(instruction.operand(index), shorts);
    let wide = |index| convert(builder, "__clbake_from_half", bits(index), floats);
    let narrow = |real| builder.bitcast(convert(builder, "__clbake_to_half_rte", real, shorts), ty);
    Some(match op {
        _ if instruction.is_binary() => narrow(builder.binary(op, wide(0), wide(1))),
        _ if contract::is_open(instruction) => {
            narrow(builder.intrinsic("fmuladd", &[floats], &[0, 1, 2].map(wide)))
        }
        Op::LLVMFNeg => builder.bitcast(builder.xor(bits(0), shorts.constant(0x8000)), ty),
        Op::LLVMFCmp => builder.compare_like(instruction, wide(0), wide(1)),
        Op::LLVMFPExt | Op::LLVMFPToSI | Op::LLVMFPToUI => builder.cast(op, wide(0), ty),
        Op::LLVMSIToFP | Op::LLVMUIToFP => narrow(builder.cast(op, instruction.operand(0), floats)),
        Op::LLVMFPTrunc if instruction.operand(0).ty() == floats => narrow(instruction.operand(0)),
        Op::LLVMFPTrunc => {
            narrow(convert(builder, "__clbake_float_rounded_to_odd", instruction.operand(0), floats))
        }
        _ => return None,
    })
}

/// Calls the overload of `name` for a `ushort`, `float` or `double` of any width.
fn convert(builder: &Builder, name: &str, value: Value, result: Type) -> Value {
    let ty = value.ty();
    let vector = if ty.is_vector() { format!("Dv{}_", ty.lanes()) } else { String::new() };
    let element =
        [(Type::float(), 'f'), (Type::double(), 'd')].into_iter().find(|&(real, _)| real == ty.scalar());
    let symbol = format!("_Z{}{name}{vector}{}", name.len(), element.map_or('t', |(_, letter)| letter));
    builder.call(builder.function().import(&symbol, result, &[ty]), &[value])
}
