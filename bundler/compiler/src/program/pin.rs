//! Settles what the front end left open, before any optimisation can settle it otherwise.

use super::contract;
use crate::idioms::{is_division, is_safe_divisor};
use crate::llvm::{Builder, Function, Module, Op, Place, Value};
use crate::{Settings, Target};

pub fn pin_meaning(module: &Module, target: &Target, settings: &Settings, has_partial_groups: bool) {
    for function in module.functions().into_iter().filter(|function| !function.is_intrinsic()) {
        reset_attributes(function, target, settings);
        for instruction in function.instructions() {
            if settings.no_contract {
                instruction.forbid_value_changes();
            }
            match instruction.op() {
                Some(Op::LLVMCall) => pin_call(instruction, target, settings, has_partial_groups),
                Some(Op::LLVMGetElementPtr) => pin_offsets(instruction),
                _ if is_division(instruction) => pin_division(instruction),
                _ => {}
            }
        }
    }
}

fn may_flush(target: &Target, settings: &Settings) -> bool {
    settings.denormals_are_zero || target.isa.flushes_denormals
}

fn reset_attributes(function: Function, target: &Target, settings: &Settings) {
    function.use_c_calling_convention();
    for name in ["noinline", "optnone", "optsize", "minsize"] {
        function.remove_attribute(Place::Function, name);
    }
    for param in 0..function.params().len() {
        // `restrict` would let loads cross barriers, and host memory may be less aligned than its type.
        function.remove_attribute(Place::Param(param), "noalias");
        if function.by_value_type(param).is_none() {
            function.remove_attribute(Place::Param(param), "align");
        }
    }
    // Told nothing, LLVM turns some comparisons into tests of bits, which then disagree with the rest.
    function.set_option("denormal-fp-math", if may_flush(target, settings) { "dynamic" } else { "ieee" });
    function.set_option("frame-pointer", "none");
    function.set_option("no-builtins", "");
    // Where there is none, an external back end's own option counts.
    for (key, value) in [("target-cpu", &target.cpu), ("target-features", &target.features.join(","))] {
        if !value.is_empty() {
            function.set_option(key, value);
        }
    }
    function.set_option("prefer-vector-width", &target.isa.vector_bits.to_string());
    function.set_option("min-legal-vector-width", &target.isa.vector_bits.to_string());
    if function.name() == crate::passes::BARRIER {
        function.add_attribute(Place::Function, "convergent");
    }
}

fn pin_call(call: Value, target: &Target, settings: &Settings, has_partial_groups: bool) {
    call.use_c_calling_convention();
    call.remove_call_attribute(Place::Function, "noinline");
    let constant = |fact: bool| call.ty().constant(fact.into());
    let may_fuse = target.isa.fma && !settings.no_contract;
    let settled = match call.callee().map(Function::name).as_deref() {
        _ if contract::is_open(call) && !may_fuse => contract::split(call),
        Some("__clbake_has_fma") => constant(target.isa.fma),
        Some("__clbake_has_rounding") => constant(target.isa.rounding),
        Some("__clbake_has_half_conversion") => constant(target.isa.half_conversion),
        Some("__clbake_may_flush") => constant(may_flush(target, settings)),
        Some("__clbake_has_partial_groups") => constant(has_partial_groups),
        _ => return,
    };
    call.replace_and_erase(settled);
}

/// OpenCL's division gives some value where the processor's would trap.
fn pin_division(division: Value) {
    if let Some(op) = division.op().filter(|_| !is_safe_divisor(division.operand(1))) {
        let safe = Builder::before(division).divide(op, division.operand(0), division.operand(1));
        division.replace_and_erase(safe);
    }
}

fn pin_offsets(address: Value) {
    let pinned = byte_steps(&Builder::before(address), address);
    address.replace_and_erase(pinned);
}

/// An address as steps of so many bytes, which mean the same under any data layout.
pub fn byte_steps(builder: &Builder, address: Value) -> Value {
    let (base, steps) = crate::analysis::address::steps(address, builder.layout());
    let step = |base: Value, (index, bytes): (Value, u64)| {
        builder.step(base, index, bytes).in_bounds_if(address.is_in_bounds())
    };
    steps.into_iter().fold(base, step)
}
