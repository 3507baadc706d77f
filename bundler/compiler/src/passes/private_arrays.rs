//! Moves the private variables that did not become registers into scratch.
//!
//! Where it can be done, the work-items' copies are interleaved, so that one index for the whole
//! gang is one vector access.

use rustc_hash::FxHashSet;

use crate::analysis::address;
use crate::item::{Input, Item};
use crate::llvm::{Builder, Function, Op, Value};
use crate::scratch::Scratch;

fn allocas(function: Function) -> impl Iterator<Item = Value> {
    function.instructions().into_iter().filter(|local| local.is(Op::LLVMAlloca))
}

fn bytes_of(local: Value) -> u64 {
    let count = local.operand(0).as_int().unwrap_or(1) as u64;
    local.block().function().layout().size(local.held_type()).saturating_mul(count)
}

/// For one work-item.
pub fn private_bytes(function: Function) -> u64 {
    allocas(function).map(bytes_of).fold(0, u64::saturating_add)
}

/// `seats` is the most that [`Input::SeatCount`] can be.
pub fn move_to_scratch(item: &Item, scratch: &mut Scratch, seats: u32) {
    let (seat, seat_count) = (item.param(Input::Seat), item.param(Input::SeatCount));
    let locals: Vec<Value> = allocas(item.function).collect();
    let is_marker = |user: &Value| user.intrinsic().is_some_and(|name| name.starts_with("lifetime"));
    locals.iter().flat_map(|local| local.users()).filter(is_marker).for_each(Value::erase);
    let mut moved = FxHashSet::default();
    for &local in &locals {
        if moved.contains(&local) {
            continue;
        }
        let family = Family::of(local).filter(|_| seats > 1);
        let members: Vec<Value> = match &family {
            Some(family) => locals.iter().copied().filter(|other| family.pointers.contains(other)).collect(),
            None => vec![local],
        };
        moved.extend(members.iter().copied());
        let builder = Builder::before(local);
        let align = members.iter().map(|member| member.align()).fold(1, u32::max);
        let room = |member: &Value| bytes_of(*member).next_multiple_of(align.into());
        let bytes = members.iter().map(room).fold(0, u64::saturating_add);
        let start =
            scratch.reserve(bytes.saturating_mul(seats.into()), align.max(if seats > 1 { 64 } else { 1 }));
        let start = builder.offset_by(item.param(Input::Scratch), start as i64).in_bounds_if(true);
        let size = |access: &Value| builder.layout().size(access.accessed_type());
        let granule = family.iter().flat_map(|family| &family.accesses).map(size).max();
        let granule =
            granule.filter(|granule| members.iter().all(|member| room(member).is_multiple_of(*granule)));
        let first = if granule.is_some() { start } else { builder.step(start, seat, bytes) };
        let (mut places, mut end) = (Vec::new(), 0);
        for member in &members {
            places.push(if end == 0 { first } else { builder.offset_by(first, end as i64) });
            end += room(member);
        }
        if let Some((family, granule)) = family.zip(granule) {
            let own = builder.step(start, seat, granule);
            for access in &family.accesses {
                let (at, old) = (Builder::before(*access), access.address().expect("a load or store"));
                let offset = match family.has_choices {
                    true => at.sub(at.address_bits(old), at.address_bits(start)),
                    false => offset_from(local, old, &at),
                };
                let within = if size(access) == granule {
                    offset.ty().zero()
                } else {
                    at.and_constant(offset, granule as i64 - 1)
                };
                let row = at.offset(own, at.mul(at.sub(offset, within), seat_count));
                access.set_operand(usize::from(access.is(Op::LLVMStore)), at.offset(row, within));
            }
        }
        // Of interleaved variables, the old pointers now only say how far in they are.
        members.into_iter().zip(places).for_each(|(member, place)| member.replace_and_erase(place));
    }
}

/// The variables that one pointer may stand for, as after swapping two rows.
#[derive(Default)]
struct Family {
    /// Those variables, and all pointers into them.
    pointers: FxHashSet<Value>,
    accesses: Vec<Value>,
    /// Whether a phi or a select is among the pointers.
    has_choices: bool,
}

impl Family {
    /// Gives none if anything else sees an address, or an access may straddle the boundary of a larger one.
    fn of(local: Value) -> Option<Self> {
        let (mut family, mut open) = (Self::default(), vec![local]);
        while let Some(pointer) = open.pop() {
            if pointer.is_undefined() || !family.pointers.insert(pointer) {
                continue;
            }
            match pointer.op().filter(|_| pointer.is_instruction())? {
                Op::LLVMAlloca => {}
                Op::LLVMGetElementPtr => open.push(pointer.operand(0)),
                Op::LLVMPHI | Op::LLVMSelect => {
                    family.has_choices = true;
                    open.extend(pointer.operands().into_iter().filter(|choice| choice.ty().is_pointer()));
                }
                _ => return None,
            }
            for user in pointer.users() {
                match user.op()? {
                    Op::LLVMGetElementPtr | Op::LLVMPHI | Op::LLVMSelect => open.push(user),
                    Op::LLVMICmp => {
                        open.extend(user.operands().into_iter().filter(|other| !other.is_constant()))
                    }
                    Op::LLVMStore if user.operand(0) == pointer => return None,
                    Op::LLVMLoad | Op::LLVMStore => {
                        let bytes = user.block().function().layout().size(user.accessed_type());
                        (bytes.is_power_of_two() && u64::from(user.align()) >= bytes)
                            .then(|| family.accesses.push(user))?;
                    }
                    _ => return None,
                }
            }
        }
        // Variables that are only compared must be placed together too.
        family.has_choices |= family.pointers.iter().filter(|pointer| pointer.is(Op::LLVMAlloca)).count() > 1;
        Some(family)
    }
}

fn offset_from(local: Value, pointer: Value, builder: &Builder) -> Value {
    let usize = builder.layout().usize();
    if pointer == local {
        return usize.zero();
    }
    let (base, steps) = address::steps(pointer, builder.layout());
    steps.into_iter().fold(offset_from(local, base, builder), |sum, (index, bytes)| {
        builder.add(sum, builder.mul(builder.resize_signed(index, usize), usize.constant(bytes as i64)))
    })
}
