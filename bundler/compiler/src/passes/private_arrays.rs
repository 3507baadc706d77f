//! Moves the private variables that did not become registers into scratch.
//!
//! Where it can be done, the work-items' copies are interleaved, so that one index for the whole
//! gang is one vector access.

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
    for local in allocas(item.function) {
        for marker in local
            .users()
            .into_iter()
            .filter(|user| user.intrinsic().is_some_and(|name| name.starts_with("lifetime")))
        {
            marker.erase();
        }
        let bytes = bytes_of(local).next_multiple_of(local.align().into());
        let builder = Builder::before(local);
        let start = scratch
            .reserve(bytes.saturating_mul(seats.into()), local.align().max(if seats > 1 { 64 } else { 1 }));
        let start = builder.offset_by(item.param(Input::Scratch), start as i64).in_bounds_if(true);
        let accesses = direct_accesses(local).filter(|_| seats > 1);
        let size = |access: &Value| builder.layout().size(access.accessed_type());
        let granule =
            accesses.iter().flatten().map(size).max().filter(|granule| bytes.is_multiple_of(*granule));
        let (Some(accesses), Some(granule)) = (accesses, granule) else {
            local.replace_and_erase(builder.step(start, seat, bytes));
            continue;
        };
        let own = builder.step(start, seat, granule);
        for access in &accesses {
            let (at, old) = (Builder::before(*access), access.address().expect("a load or store"));
            let offset = offset_from(local, old, &at);
            let within = if size(access) == granule {
                offset.ty().zero()
            } else {
                at.and_constant(offset, granule as i64 - 1)
            };
            let row = at.offset(own, at.mul(at.sub(offset, within), seat_count));
            access.set_operand(usize::from(access.is(Op::LLVMStore)), at.offset(row, within));
        }
        // Only dead address arithmetic is left.
        local.replace_and_erase(start);
    }
}

/// All loads and stores of a variable, if nothing else sees its address and none straddles the
/// boundary of a larger one.
fn direct_accesses(pointer: Value) -> Option<Vec<Value>> {
    let mut accesses = Vec::new();
    for user in pointer.users() {
        match user.op()? {
            Op::LLVMGetElementPtr => accesses.extend(direct_accesses(user)?),
            Op::LLVMStore if user.operand(0) == pointer => return None,
            Op::LLVMLoad | Op::LLVMStore => {
                let bytes = user.block().function().layout().size(user.accessed_type());
                (bytes.is_power_of_two() && u64::from(user.align()) >= bytes).then(|| accesses.push(user))?;
            }
            _ => return None,
        }
    }
    Some(accesses)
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
