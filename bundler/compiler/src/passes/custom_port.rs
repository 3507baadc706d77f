//! Gives `float` arithmetic, and the device's own instructions, to a RISC-V core's custom port.
//!
//! It runs last, since LLVM's passes can do nothing with the assembly that it leaves.

use clbake_format::overlay::*;

use crate::llvm::{Builder, Function, Machine, Op, Type, Value};

/// `uint (uint number, uint a, uint b)`, where `number` is a literal.
const USER_INSTRUCTION: &str = "__clbake_custom";

pub fn use_custom_port(function: Function, machine: &Machine) {
    machine.run(function, "scalarizer");
    for instruction in function.instructions() {
        if let Some(result) = lower(&Builder::before(instruction), instruction) {
            instruction.replace_and_erase(result);
        }
    }
}

fn encode(unit: u32, function: u32, registers: &str) -> String {
    format!(".insn r 0x0b, {unit}, {function}, {registers}")
}

fn lower(builder: &Builder, instruction: Value) -> Option<Value> {
    let (word, ty) = (Type::int(32), instruction.ty());
    let bits = |index| builder.bitcast(instruction.operand(index), word);
    let binary = |unit, function, a, b| builder.assembly(&encode(unit, function, "$0, $1, $2"), &[a, b]);
    let on_floats = |function| binary(PORT_FLOAT, function, bits(0), bits(1));
    let unary = |function, a| builder.assembly(&encode(PORT_FLOAT, function, "$0, $1, x0"), &[a]);
    let gives_float = ty == Type::float();
    let takes_float = || instruction.operand(0).ty() == Type::float();
    let fits_word = |ty: Type| ty.is_int() && ty.int_bits() <= 32;
    let takes_word = || fits_word(instruction.operand(0).ty());

    let result = match instruction.op()? {
        Op::LLVMFAdd if gives_float => on_floats(FLOAT_ADD),
        Op::LLVMFSub if gives_float => on_floats(FLOAT_SUBTRACT),
        Op::LLVMFMul if gives_float => on_floats(FLOAT_MULTIPLY),
        Op::LLVMFCmp if takes_float() => on_floats(FLOAT_COMPARE + instruction.float_relations()),
        Op::LLVMSIToFP if gives_float && takes_word() => {
            unary(FLOAT_FROM_SIGNED, builder.resize_signed(instruction.operand(0), word))
        }
        Op::LLVMUIToFP if gives_float && takes_word() => {
            unary(FLOAT_FROM_UNSIGNED, builder.resize(instruction.operand(0), word))
        }
        Op::LLVMFPToSI | Op::LLVMFPToUI if takes_float() && fits_word(ty) => unary(FLOAT_TO_INTEGER, bits(0)),
        Op::LLVMCall if gives_float && instruction.intrinsic().is_some_and(|name| name == "fma") => {
            let pair =
                [encode(PORT_FLOAT, FLOAT_HOLD, "x0, $3, x0"), encode(PORT_FLOAT, FLOAT_FUSED, "$0, $1, $2")];
            builder.assembly(&pair.join("\n"), &[0, 1, 2].map(bits))
        }
        Op::LLVMCall if instruction.callee()?.name() == USER_INSTRUCTION => {
            binary(PORT_USER, instruction.operand(0).as_int()? as u32, bits(1), bits(2))
        }
        _ => return None,
    };
    Some(if gives_float { builder.bitcast(result, ty) } else { builder.resize(result, ty) })
}
