//! What a kernel does with its buffers.

use super::address::{self, Linear};
use super::cfg::Cfg;
use super::guesses::closure;
use super::rules::is_pure;
use super::shapes::Shapes;
use super::slope::step_of;
use crate::item::{Input, Item};
use crate::llvm::{Op, Place, Value};
use crate::{ArgKind, Signature, space};

/// The pointers that an instruction may read through and write through.
fn reads_and_writes(instruction: Value) -> (Vec<Value>, Vec<Value>) {
    let address = Vec::from_iter(instruction.address());
    match instruction.op() {
        Some(Op::LLVMLoad) => (address, Vec::new()),
        Some(Op::LLVMStore) => (Vec::new(), address),
        Some(Op::LLVMCall) => {
            let pointers: Vec<Value> =
                instruction.operands().into_iter().filter(|operand| operand.ty().is_pointer()).collect();
            let writes =
                pointers.iter().copied().take(usize::from(instruction.intrinsic().is_some())).collect();
            (pointers, writes)
        }
        _ => (address.clone(), address),
    }
}

fn may_be_global(value: Value) -> bool {
    value.ty().is_pointer() && matches!(value.ty().address_space(), space::GLOBAL | space::GENERIC)
}

/// Whether it follows pointers that it was not handed, which may lead into any of its arguments.
pub fn has_indirect_pointers(item: &Item, signature: &Signature) -> bool {
    let is_image = |object: Value| matches!(item.input_of(object), Some(Input::Arg(index)) if signature.args[index].kind == ArgKind::Image);
    item.function.instructions().into_iter().filter(|&pointer| may_be_global(pointer)).any(|pointer| {
        pointer.is(Op::LLVMIntToPtr)
            || pointer.address().is_some_and(|from| !address::object(from).is_some_and(is_image))
    })
}

/// Tells whether an argument may be among the objects behind some global pointers.
fn reach(pointers: impl Iterator<Item = Value>) -> impl Fn(Value) -> bool {
    let global = pointers.filter(|&pointer| may_be_global(pointer));
    let objects: Option<Vec<Vec<Value>>> = global.map(address::objects).collect();
    move |arg| objects.as_ref().is_none_or(|objects| objects.iter().any(|objects| objects.contains(&arg)))
}

/// Clears `may_write` for the buffers that the kernel only reads.
pub fn note_unwritten(item: &Item, signature: &mut Signature) {
    let is_written = reach(
        item.function.instructions().into_iter().flat_map(|instruction| reads_and_writes(instruction).1),
    );
    for (index, arg) in signature.args.iter_mut().enumerate().filter(|(_, arg)| arg.kind == ArgKind::Global) {
        arg.may_write = is_written(item.param(Input::Arg(index)));
    }
}

/// The buffers that no region reads. They are unlikely to be needed again soon.
pub fn write_only_args(regions: &[Item]) -> Vec<Input> {
    let is_global = |&(input, param): &(Input, Value)| {
        matches!(input, Input::Arg(_))
            && param.ty().is_pointer()
            && param.ty().address_space() == space::GLOBAL
    };
    let mut args: Vec<Input> = regions[0].params().filter(is_global).map(|(input, _)| input).collect();
    for region in regions {
        let is_read = reach(
            region
                .function
                .instructions()
                .into_iter()
                .flat_map(|instruction| reads_and_writes(instruction).0),
        );
        args.retain(|&arg| !is_read(region.param(arg)));
    }
    args
}

/// Whether a loop has stores that could wait, to be done once or together, if no other buffer
/// overlapped theirs: to one place, or along a row of the work-item's own.
pub fn has_stores_that_could_wait(cfg: &Cfg, shapes: &Shapes) -> bool {
    cfg.loops.iter().any(|range| {
        let could_wait = |pointer: Value| {
            let parts = closure([pointer], |part| cfg.is_inside(part, range));
            let is_counter = |part: &Value| {
                part.is(Op::LLVMPHI)
                    && part
                        .operands()
                        .into_iter()
                        .any(|next| step_of(*part, next).is_some_and(|(step, _)| step.is_constant()))
            };
            let is_scattered = shapes.of_value(pointer).is_none_or(|shape| shape.stride > 64);
            parts.iter().all(|part| is_pure(*part) || is_scattered && is_counter(part))
        };
        let stores = range
            .clone()
            .flat_map(|block| cfg.blocks[block].instructions())
            .filter(|store| store.is(Op::LLVMStore));
        stores
            .filter_map(Value::address)
            .any(|pointer| pointer.ty().address_space() == space::GLOBAL && could_wait(pointer))
    })
}

/// Whether a small kernel stores the fields of a record one by one, with another buffer's accesses between.
/// A larger one would lose more than it gains, if it is launched in place.
pub fn has_stores_that_could_join(cfg: &Cfg, shapes: &Shapes) -> bool {
    const MAX_INSTRUCTIONS_FOR_EACH: usize = 40;
    let layout = cfg.blocks[0].function().layout();
    let is_field = |access: Value, pointer: Value| {
        let bytes = layout.size(access.accessed_type()) as i64;
        access.is(Op::LLVMStore)
            && pointer.ty().address_space() == space::GLOBAL
            && !access.accessed_type().is_vector()
            && shapes.of_value(pointer).is_some_and(|shape| (bytes + 1..=8 * bytes).contains(&shape.stride))
    };
    let mut parted = 0;
    for block in &cfg.blocks {
        let (mut last, mut is_parted): (Option<Linear>, _) = (None, false);
        for access in block.instructions().into_iter().filter(|access| access.is_plain_access()) {
            let pointer = access.address().expect("a load or store");
            let place = Linear::of(pointer, layout);
            if is_field(access, pointer) {
                parted += usize::from(
                    is_parted && last.is_some_and(|last| last.differs_by_a_constant_from(&place)),
                );
                (last, is_parted) = (Some(place), false);
            } else {
                is_parted |=
                    may_be_global(pointer) && last.as_ref().is_some_and(|last| last.base != place.base);
            }
        }
    }
    parted > 0 && cfg.instructions().count() <= (parted + 1) * MAX_INSTRUCTIONS_FOR_EACH
}

/// Holds for launches with [`clbake_format::abi::launch::DISJOINT_BUFFERS`].
pub fn declare_disjoint(item: &Item, signature: &Signature) {
    for (index, _) in signature
        .args
        .iter()
        .enumerate()
        .filter(|(_, arg)| matches!(arg.kind, ArgKind::Global | ArgKind::Constant))
    {
        item.function.add_attribute(Place::Param(item.position(Input::Arg(index))), "noalias");
    }
}

/// Whether two objects cannot overlap where one is written.
pub fn are_distinct(item: &Item, a: Value, b: Value) -> bool {
    let is_alone = |object: Value| {
        item.input_of(object)
            .is_some_and(|input| item.function.has_attribute(Place::Param(item.position(input)), "noalias"))
    };
    let spaces = [a, b].map(|object| object.ty().address_space());
    spaces[0] != spaces[1] && !spaces.contains(&space::GENERIC) || a != b && is_alone(a) && is_alone(b)
}
