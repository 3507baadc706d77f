//! Joins a work-item's accesses to neighbouring addresses into one vector access.
//!
//! The fields of a struct, or the channels of a pixel, are each a strided access or a gather on their
//! own. Together they are contiguous across the gang, or at least one access a lane.

use std::ops::Range;

use crate::analysis::address::{self, Linear};
use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::llvm::{Builder, Op, Value};

/// One 128-bit load a lane is what transposes best.
const GATHERED_BYTES: i64 = 16;
const MAX_STRIDE_ELEMENTS: i64 = 8;
/// Keeps the search linear in the size of a block.
const MAX_OPEN_GROUPS: usize = 64;

/// Accesses of one kind and type, a constant apart, with nothing between them that forbids joining.
struct Group {
    first: Linear,
    stride: Option<i64>,
    /// With their offsets from the first, in program order.
    members: Vec<(Value, i64)>,
    /// The bytes nearby, as offsets, that others have written since the first member.
    overwritten: Vec<Range<i64>>,
}

/// `are_distinct` says whether two objects cannot overlap. Says whether it may have changed anything.
pub fn merge_accesses(cfg: &Cfg, shapes: &Shapes, are_distinct: impl Fn(Value, Value) -> bool) -> bool {
    let mut groups = Vec::new();
    for block in &cfg.blocks {
        let mut open: Vec<Group> = Vec::new();
        for instruction in block.instructions() {
            let writes = !instruction.is(Op::LLVMLoad) && !crate::analysis::rules::is_pure(instruction);
            if !writes && !instruction.is(Op::LLVMLoad) {
                continue;
            }
            let new = Group::starting_at(instruction, shapes);
            let home = new.as_ref().and_then(|new| open.iter().position(|group| group.takes(new)));
            let own = home.map(|home| open.remove(home)).map(|group| group.with(instruction)).or(new);
            // Earlier stores of a group will move down to here.
            let moved = own
                .iter()
                .filter(|own| own.stores())
                .flat_map(|own| own.members.iter().map(|&(store, _)| store));
            let here: Vec<Value> = moved.chain([instruction]).collect();
            let object = instruction.address().and_then(address::object);
            let must_close = |group: &mut Group| {
                let is_apart =
                    object.zip(address::object(group.first.base)).is_some_and(|(a, b)| are_distinct(a, b));
                (writes || group.stores()) && !is_apart && !here.iter().all(|&access| group.lets_pass(access))
            };
            groups.extend(open.extract_if(.., must_close));
            open.extend(own);
            if open.len() > MAX_OPEN_GROUPS {
                groups.push(open.remove(0));
            }
        }
        groups.extend(open);
    }
    groups.retain(|group| group.members.len() > 1);
    groups.iter().for_each(Group::merge);
    !groups.is_empty()
}

impl Group {
    fn starting_at(access: Value, shapes: &Shapes) -> Option<Self> {
        let address = access.address().filter(|_| access.is_plain_access())?;
        let (ty, layout) = (access.accessed_type(), access.block().function().layout());
        let stride = shapes.of_value(address).map(|shape| shape.stride);
        let is_element = ty.is_float() || ty.is_int() && matches!(ty.int_bits(), 8 | 16 | 32 | 64);
        let is_spread = stride.is_none_or(|stride| stride.unsigned_abs() > layout.size(ty));
        (is_element && is_spread).then(|| Self {
            first: Linear::of(address, layout),
            stride,
            members: vec![(access, 0)],
            overwritten: Vec::new(),
        })
    }

    fn stores(&self) -> bool {
        self.members[0].0.is(Op::LLVMStore)
    }

    /// The bytes that an access touches, if it is a constant away from the group.
    fn footprint(&self, access: Value) -> Option<Range<i64>> {
        let layout = access.block().function().layout();
        let linear = Linear::of(access.address()?, layout);
        let offset = i64::from(linear.constant.wrapping_sub(self.first.constant));
        let is_near = self.first.differs_by_a_constant_from(&linear) && offset.abs() < 1 << 19;
        is_near.then(|| offset..offset + layout.size(access.accessed_type()) as i64)
    }

    fn element_bytes(&self) -> i64 {
        let first = self.members[0].0;
        first.block().function().layout().size(first.accessed_type()) as i64
    }

    fn touches(&self, bytes: &Range<i64>) -> bool {
        self.members.iter().any(|&(_, offset)| overlap(&(offset..offset + self.element_bytes()), bytes))
    }

    fn takes(&self, new: &Self) -> bool {
        let (ours, theirs) = (self.members[0].0, new.members[0].0);
        let is_free = |bytes: Range<i64>| {
            bytes.start % self.element_bytes() == 0
                && !self.touches(&bytes)
                && !self.overwritten.iter().any(|written| overlap(written, &bytes))
        };
        ours.op() == theirs.op()
            && ours.accessed_type() == theirs.accessed_type()
            && self.footprint(theirs).is_some_and(is_free)
    }

    fn with(mut self, access: Value) -> Self {
        self.members.push((access, self.footprint(access).expect("the group takes it").start));
        self
    }

    /// Whether the group can stay open across another access to the same object.
    fn lets_pass(&mut self, access: Value) -> bool {
        let Some(bytes) = self.footprint(access).filter(|_| !access.is_atomic() && !access.is_volatile())
        else {
            return false;
        };
        if self.stores() {
            return !self.touches(&bytes);
        }
        self.overwritten.push(bytes);
        true
    }

    fn merge(&self) {
        let bytes = self.element_bytes();
        let is_packed = |stride: &i64| {
            (1..=MAX_STRIDE_ELEMENTS * bytes).contains(stride)
                && (*stride <= 4 * bytes || bytes < 4 || stride.count_ones() == 1)
        };
        let span = self.stride.filter(is_packed).unwrap_or(GATHERED_BYTES.min(4 * bytes));
        let mut sorted: Vec<(usize, i64)> =
            self.members.iter().map(|&(_, offset)| offset).enumerate().collect();
        sorted.sort_by_key(|&(_, offset)| offset);
        let (mut rest, mut merged) = (&sorted[..], Vec::new());
        while let Some(&(_, start)) = rest.first() {
            let is_next = |&(count, &(_, offset)): &(i64, &(usize, i64))| {
                offset == start + count * bytes && offset < start + span
            };
            let (run, later) = rest.split_at((0..).zip(rest).take_while(is_next).count());
            if run.len() > 1 {
                merged.extend(self.merge_run(&run.iter().map(|&(member, _)| member).collect::<Vec<_>>()));
            }
            rest = later;
        }
        merged.into_iter().for_each(Value::erase);
    }

    /// `run` lists members by rising address. Loads happen at the first of them, stores at the last.
    /// Gives the accesses that are no longer needed.
    fn merge_run(&self, run: &[usize]) -> Vec<Value> {
        let anchor = if self.stores() { run.iter().max() } else { run.iter().min() };
        let (anchor, _) = self.members[*anchor.expect("a run has members")];
        let builder = Builder::before(anchor);
        let accesses: Vec<Value> = run.iter().map(|&member| self.members[member].0).collect();
        let start =
            builder.offset_by(self.members[0].0.address().expect("a load or store"), self.members[run[0]].1);
        let (ty, align) = (anchor.accessed_type().vector(run.len() as u32), accesses[0].align());
        if self.stores() {
            let vector = (0..).zip(&accesses).fold(ty.poison(), |vector, (lane, store)| {
                builder.insert_lane(vector, store.operand(0), lane)
            });
            builder.store(vector, start).set_align(align);
        } else {
            let vector = builder.load(ty, start).set_align(align);
            (0..).zip(&accesses).for_each(|(lane, load)| load.replace_uses(builder.lane(vector, lane)));
        }
        accesses
    }
}

fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}
