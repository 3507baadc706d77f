//! Cuts a work-item's code at its barriers.
//!
//! Region 0 starts at the top, and region `n` just after barrier `n`. Each ends at a barrier, where
//! it stores the next region's number, or at the return, where it stores nothing. The wrapper runs
//! one region for all work-items, then the next.

mod crossing;
mod recompute;

use rustc_hash::FxHashMap;

use self::crossing::{Crossing, Home};
use super::{BARRIER, canonicalise, inductions};
use crate::analysis::cfg::{Cfg, reachable};
use crate::analysis::shapes::{Among, Shapes};
use crate::idioms::{copy_blocks, in_whole_bytes, point_of_use, split_before, uses};
use crate::item::{Input, Item};
use crate::llvm::{Block, Builder, Machine, Op, Type, Value};
use crate::scratch::Scratch;

pub struct Regions {
    pub regions: Vec<Item>,
    /// The types of the values that the group keeps, by slot.
    pub kept: Vec<Type>,
}

pub fn is_barrier(instruction: Value) -> bool {
    instruction.callee().is_some_and(|callee| callee.name() == BARRIER)
}

/// A block that holds only a jump, which stands for the barrier, and the block that it leads to.
#[derive(Clone, Copy)]
struct Barrier {
    stop: Block,
    resume: Block,
}

/// `seats` is the most work-items that a group can have, with room for a last gang that is not full.
pub fn cut_at_barriers(item: &Item, scratch: &mut Scratch, seats: u32, machine: &Machine) -> Regions {
    let analyse = || {
        let cfg = Cfg::of(item.function);
        let shapes = Shapes::of(item, &cfg, Among::Group, &Default::default());
        (cfg, shapes)
    };
    canonicalise(item.function, machine);
    let (cfg, shapes) = analyse();
    inductions::split_inductions(&cfg, &shapes);
    machine.run(item.function, "adce,loop-simplify,lcssa");
    let stops: Vec<Block> =
        item.function.instructions().into_iter().filter(|&call| is_barrier(call)).map(isolate).collect();
    let barriers: Vec<Barrier> =
        stops.into_iter().map(|stop| Barrier { stop, resume: stop.successors()[0] }).collect();
    if barriers.is_empty() {
        return Regions { regions: vec![item.clone()], kept: Vec::new() };
    }
    let (cfg, shapes) = analyse();
    recompute::recompute_cheap_values(&cfg, &shapes, &barriers);
    let (cfg, shapes) = analyse();
    let crossing = Crossing::find(&cfg, &shapes, &barriers, scratch, seats);
    // Programs do return early from some work-items and go on to a barrier with the rest.
    let has_stragglers =
        barriers.iter().any(|barrier| !shapes.frontiers.is_convergent(cfg.position(barrier.stop)));
    let turns = has_stragglers.then(|| scratch.reserve_per_item(4, seats));
    let cutter = Cutter { item, variables: demote(&crossing), barriers, crossing, turns };
    let regions = (0..=cutter.barriers.len()).map(|number| cutter.region(number, machine)).collect();
    Regions { regions, kept: cutter.crossing.kept }
}

fn isolate(call: Value) -> Block {
    split_before(call);
    let stop = split_before(call.next().expect("a call is no terminator"));
    call.erase();
    stop
}

/// Puts each crossing value in a variable, so that a region can start anywhere.
fn demote(crossing: &Crossing) -> Vec<Value> {
    let demote = |&crossing::Live { value, .. }: &crossing::Live| {
        let (readers, after) = (uses(value), Builder::after(value));
        let variable = after.slot(value.ty());
        after.store(value, variable);
        let mut loads = FxHashMap::default();
        for (user, operand) in readers {
            let point = point_of_use(user, operand);
            user.set_operand(
                operand,
                *loads.entry(point).or_insert_with(|| Builder::before(point).get(variable)),
            );
        }
        variable
    };
    crossing.values.iter().map(demote).collect()
}

struct Cutter<'a> {
    item: &'a Item,
    barriers: Vec<Barrier>,
    crossing: Crossing,
    /// One for each crossing value.
    variables: Vec<Value>,
    /// Where each work-item notes which region it waits for, if not all need reach a barrier.
    turns: Option<u64>,
}

impl Cutter<'_> {
    fn region(&self, number: usize, machine: &Machine) -> Item {
        let pointer = Type::pointer(0);
        let kept = self.crossing.kept.iter().enumerate();
        let kept = kept.flat_map(|(slot, &ty)| [(Input::Kept(slot), ty), (Input::KeptSlot(slot), pointer)]);
        let region =
            self.item.extended("region", &kept.chain([(Input::NextRegion, pointer)]).collect::<Vec<_>>());
        let builder = Builder::at_end(region.function.add_block(""));
        let mut map: FxHashMap<Value, Value> =
            self.item.function.params().into_iter().zip(region.function.params()).collect();
        let variables: Vec<Value> =
            self.variables.iter().map(|variable| builder.slot(variable.held_type())).collect();
        let start =
            number.checked_sub(1).map_or(self.item.function.entry(), |barrier| self.barriers[barrier].resume);
        let blocks = reachable(start, |block| self.barriers.iter().any(|barrier| barrier.stop == block));
        map.extend(self.variables.iter().copied().zip(variables.iter().copied()));
        copy_blocks(&blocks, region.function, &mut map);
        if number == 0 {
            // The copy of the entry block brought the variables with it.
            self.variables.iter().zip(&variables).for_each(|(old, &new)| map[old].replace_and_erase(new));
        }
        let copy_of = |block: Block| map.get(&block.as_value()).and_then(|copy| copy.as_block());

        self.take_turn(&region, &builder, number);
        let mut restored = FxHashMap::default();
        for (live, &variable) in self
            .crossing
            .values
            .iter()
            .zip(&variables)
            .filter(|(live, _)| number > 0 && live.at.contains(&(number - 1)))
        {
            let value = match live.home {
                Home::Group(slot) => region.param(Input::Kept(slot)),
                Home::Item(offset) => load_own(&region, &builder, offset, variable.held_type()),
            };
            builder.store(value, variable);
            restored.insert(live.home, value);
        }
        builder.jump(copy_of(start).expect("the start is copied"));

        let mut saves = Vec::new();
        for (index, stop) in self
            .barriers
            .iter()
            .enumerate()
            .filter_map(|(index, barrier)| Some((index, copy_of(barrier.stop)?)))
        {
            stop.terminator().erase();
            builder.go_to(stop);
            for (live, &variable) in
                self.crossing.values.iter().zip(&variables).filter(|(live, _)| live.at.contains(&index))
            {
                // A freeze holds the value's place while LLVM promotes the variable.
                saves.push((live.home, builder.freeze(builder.get(variable))));
            }
            let next = Type::int(32).constant(index as i64 + 1);
            builder.store(next, region.param(Input::NextRegion));
            self.turns.inspect(|&offset| store_own(&region, &builder, offset, next));
            builder.ret(None);
        }
        machine.run(region.function, "mem2reg");
        for (home, holder) in saves {
            let (value, builder) = (holder.operand(0), Builder::before(holder));
            match home {
                _ if restored.get(&home) == Some(&without_trivial_phis(value)) => {}
                Home::Group(slot) => builder.set(region.param(Input::KeptSlot(slot)), value),
                Home::Item(offset) => store_own(&region, &builder, offset, value),
            }
            holder.erase();
        }
        region
    }

    /// Sends away the work-items that do not wait for this region.
    fn take_turn(&self, region: &Item, builder: &Builder, number: usize) {
        let (Some(offset), int) = (self.turns, Type::int(32)) else { return };
        if number > 0 {
            let [leave, stay] = ["not_waiting", "waiting"].map(|name| builder.new_block(name));
            builder.branch(
                builder.eq(load_own(region, builder, offset, int), int.constant(number as i64)),
                stay,
                leave,
            );
            Builder::at_end(leave).ret(None);
            builder.go_to(stay);
        }
        store_own(region, builder, offset, int.zero());
    }
}

fn without_trivial_phis(value: Value) -> Value {
    if value.is(Op::LLVMPHI) && value.operands().len() == 1 {
        without_trivial_phis(value.operand(0))
    } else {
        value
    }
}

fn own_address(region: &Item, builder: &Builder, offset: u64, ty: Type) -> Value {
    let array = builder.offset_by(region.param(Input::Scratch), offset as i64).in_bounds_if(true);
    builder.step(array, region.param(Input::Seat), builder.layout().stored_size(ty)).in_bounds_if(true)
}

fn load_own(region: &Item, builder: &Builder, offset: u64, ty: Type) -> Value {
    let stored = in_whole_bytes(ty);
    let value = builder
        .load(stored, own_address(region, builder, offset, stored))
        .set_align(builder.layout().align(stored.scalar()));
    if stored == ty { value } else { builder.resize(value, ty) }
}

fn store_own(region: &Item, builder: &Builder, offset: u64, value: Value) {
    let stored = in_whole_bytes(value.ty());
    let value = if stored == value.ty() { value } else { builder.resize(value, stored) };
    builder
        .store(value, own_address(region, builder, offset, stored))
        .set_align(builder.layout().align(stored.scalar()));
}
