//! Addresses with no pattern, for gathers and scatters.

use super::Widener;
use super::places::Access;
use crate::analysis::address;
use crate::analysis::rules::is_pure;
use crate::idioms::ramp;
use crate::item::Input;
use crate::llvm::{Builder, Op, Type, Value};
use crate::space;

/// `base + index * unit` for each lane's 32-bit index, which takes half the registers of a pointer.
/// Where that cannot be had, `indices` are the pointers themselves.
#[derive(Clone, Copy)]
pub(super) struct Scattered {
    base: Value,
    indices: Value,
    /// An index that idle lanes may use, or else poison.
    idle: Value,
    unit: u64,
    is_signed: bool,
    /// The scalar code's value for the indices, if it has one.
    source: Option<Value>,
}

impl Scattered {
    /// The values to hand to another function, where [`Self::with_parts`] takes them back.
    pub fn parts(self) -> [Value; 3] {
        [self.base, self.indices, self.idle]
    }

    pub fn with_parts(self, [base, indices, idle]: [Value; 3]) -> Self {
        Self { base, indices, idle, ..self }
    }

    fn holds_pointers(self) -> bool {
        self.indices.ty().scalar().is_pointer()
    }

    pub fn pointers(self, builder: &Builder) -> Value {
        if self.holds_pointers() {
            return self.indices;
        }
        if self.is_signed || self.source.is_some_and(|source| source.ty().int_bits() < 32) {
            return builder.step(self.base, self.indices, self.unit);
        }
        // Gather instructions sign-extend their indices.
        let half = 1i64 << 31;
        let middle = builder.offset_by(self.base, half * self.unit as i64);
        builder.step(middle, builder.xor(self.indices, self.indices.ty().constant(half)), self.unit)
    }

    /// Each lane's address, and for idle lanes one that does no harm.
    pub fn addresses(self, builder: &Builder, access: Access, mask: Value) -> Vec<Value> {
        let is_full = mask.is_all_ones();
        if self.holds_pointers() || !is_full && self.idle.is_undefined() {
            return access.addresses(builder, self.pointers(builder), mask);
        }
        let indices = if is_full {
            self.indices
        } else {
            builder.select(mask, self.indices, builder.repeat(self.idle, access.width))
        };
        builder.lanes(indices).into_iter().map(|index| self.address(builder, index)).collect()
    }

    /// The address of lane 0.
    pub fn first(self, builder: &Builder) -> Value {
        let index = builder.lane(self.indices, 0);
        if self.holds_pointers() { index } else { self.address(builder, index) }
    }

    /// Tells the address of a lane whose number is known only at run time.
    pub fn lookup(self, builder: &Builder) -> impl Fn(Value) -> Value {
        let (slot, ty) = (builder.spill(self.indices), self.indices.ty().element());
        move |lane| {
            let index = builder.load(ty, builder.element_address(ty, slot, &[lane]));
            if self.holds_pointers() { index } else { self.address(builder, index) }
        }
    }

    fn address(self, builder: &Builder, index: Value) -> Value {
        let usize = builder.layout().usize();
        builder.step(
            self.base,
            if self.is_signed { builder.resize_signed(index, usize) } else { builder.resize(index, usize) },
            self.unit,
        )
    }
}

impl Widener<'_> {
    /// With `idle_lanes_too`, it prefers a form that has a harmless index for the access.
    pub(super) fn scattered(&self, access: Value, idle_lanes_too: bool) -> Scattered {
        let pointer = access.address().expect("a load or store");
        let in_object = || self.indexed_in_object(pointer, access.is(Op::LLVMLoad));
        let with_idle = (idle_lanes_too && self.mask.is_some())
            .then(in_object)
            .flatten()
            .filter(|found| !found.idle.is_undefined());
        with_idle.or_else(|| self.singly_indexed(pointer)).or_else(in_object).unwrap_or_else(|| {
            let idle = Type::int(32).poison();
            Scattered {
                base: pointer.ty().poison(),
                indices: self.vector(pointer),
                idle,
                unit: 1,
                is_signed: true,
                source: None,
            }
        })
    }

    /// Each lane's address for an access that is done a lane at a time.
    pub(super) fn addresses(&self, instruction: Value, access: Access) -> Vec<Value> {
        let builder = &self.builder;
        if let Some(addresses) = self.evenly_spaced(instruction) {
            return addresses;
        }
        let scattered = self.scattered(instruction, true);
        // Reading an index again is quicker than taking it out of a vector.
        let is_unchanged = |load: &Value| {
            let ends_search = |&next: &Value| next == instruction || !is_pure(next) && !next.is(Op::LLVMLoad);
            load.is_plain_load()
                && std::iter::successors(load.next(), |next| next.next()).find(ends_search)
                    == Some(instruction)
        };
        let read_again = scattered.source.filter(is_unchanged).and_then(|load| {
            let own = |address| {
                scattered.address(builder, builder.load(load.ty(), address).set_align(load.align()))
            };
            Some(self.evenly_spaced(load)?.into_iter().map(own).collect())
        });
        read_again.unwrap_or_else(|| scattered.addresses(builder, access, self.mask_or_all()))
    }

    /// For a gather or scatter instruction, which takes 32-bit offsets at twice the rate of pointers.
    pub(super) fn pointers(&self, access: Value) -> Value {
        let pointer = access.address().expect("a load or store");
        match self.row(pointer).filter(|row| row.valid.is_all_ones()) {
            Some(row) => self.builder.offset(row.first, ramp(Type::int(32), self.width(), row.stride)),
            None => self.scattered(access, false).pointers(&self.builder),
        }
    }

    pub(super) fn evenly_spaced(&self, access: Value) -> Option<Vec<Value>> {
        let pointer = access.address()?;
        let shape = self.shapes.of_value(pointer).filter(|shape| !shape.checked && self.mask.is_none())?;
        Some(
            (0..self.width())
                .map(|lane| self.builder.offset_by(self.base(pointer), shape.stride * i64::from(lane)))
                .collect(),
        )
    }

    /// Where one `int` or `uint` is all that varies, the rest of the address stays scalar.
    fn singly_indexed(&self, pointer: Value) -> Option<Scattered> {
        let builder = &self.builder;
        let (mut base, mut steps) = (pointer, Vec::new());
        while !self.shapes.is_uniform(base) && base.is(Op::LLVMGetElementPtr) {
            let (inner, more) = address::steps(base, builder.layout());
            steps.extend(more);
            base = inner;
        }
        let (mut shared, own): (Vec<_>, Vec<_>) =
            steps.into_iter().partition(|&(index, _)| self.shapes.is_uniform(index));
        let [(index, unit @ (1 | 2 | 4 | 8))] = own[..] else { return None };
        let is_extended =
            (index.is(Op::LLVMSExt) || index.is(Op::LLVMZExt)) && index.operand(0).ty().int_bits() <= 32;
        if !is_extended || !self.shapes.is_uniform(base) {
            return None;
        }
        let (mut own, int) = (index.operand(0), self.wide(Type::int(32)));
        let is_signed = index.is(Op::LLVMSExt) || index.is_non_negative_extension();
        while is_signed && own.is_sum() && (own.has_no_signed_wrap() || own.is(Op::LLVMOr)) {
            let Some(side) = (0..2).find(|&side| self.shapes.is_uniform(own.operand(side))) else { break };
            shared.push((own.operand(side), unit));
            own = own.operand(1 - side);
        }
        Some(Scattered {
            base: shared
                .into_iter()
                .fold(self.base(base), |base, (index, bytes)| builder.step(base, self.base(index), bytes)),
            indices: if is_signed {
                builder.resize_signed(self.vector(own), int)
            } else {
                builder.resize(self.vector(own), int)
            },
            idle: Type::int(32).poison(),
            unit,
            is_signed,
            source: Some(own),
        })
    }

    /// Any two places in an object are under 2^32 bytes apart, which is 2^31 units of two or more.
    fn indexed_in_object(&self, pointer: Value, only_reads: bool) -> Option<Scattered> {
        let (builder, layout) = (&self.builder, self.builder.layout());
        let (mut base, mut steps) = (pointer, Vec::new());
        let mut descend = |base: &mut Value, stop_inside: bool| {
            let can_stop = |base: Value| stop_inside && self.shapes.is_uniform(base) && stays_in_bounds(base);
            while base.is_instruction() && base.is(Op::LLVMGetElementPtr) && !can_stop(*base) {
                let (inner, more) = address::steps(*base, layout);
                steps.extend(more);
                *base = inner;
            }
            let stride_of = |&(index, bytes): &(Value, u64)| {
                index.as_int().map_or(bytes, |index| bytes.wrapping_mul(index as u64))
            };
            1u64 << steps.iter().map(|step| stride_of(step).trailing_zeros()).min().unwrap_or(0).min(3)
        };
        let is_small = matches!(pointer.ty().address_space(), space::PRIVATE | space::LOCAL)
            || layout.usize().int_bits() == 32;
        let mut unit = descend(&mut base, true);
        let is_signed = unit > 1 || is_small;
        if !is_signed || only_reads && self.mask.is_some() && !is_small {
            unit = descend(&mut base, false);
        }
        let (is_start, is_signed) = (self.object_start(base) == Some(base), unit > 1 || is_small);
        if !self.shapes.is_uniform(base) || !is_signed && !is_start {
            return None;
        }
        let int = Type::int(32);
        // Unsigned indices count from the lowest address that the object may have.
        let below = if is_signed { int.zero() } else { self.base(self.item.param(Input::Below)) };
        let (mut shared, mut own) = (below, self.wide(int).zero());
        for (index, bytes) in steps {
            let scaled = |index: Value| {
                let ty = index.ty().with_scalar(int);
                builder.mul(builder.resize_signed(index, ty), ty.constant((bytes / unit) as i64))
            };
            match index.as_int() {
                Some(index) => {
                    shared = builder.add_constant(shared, index.wrapping_mul(bytes as i64) / unit as i64)
                }
                None if self.shapes.is_uniform(index) => {
                    shared = builder.add(shared, scaled(self.base(index)))
                }
                None => own = builder.add(own, scaled(self.vector(index))),
            }
        }
        let idle = if only_reads && is_start {
            below
        } else if self.is_in_scratch(pointer) {
            // Scratch starts with slack that holds nothing.
            let slack =
                builder.add_constant(builder.address_bits(self.base(self.item.param(Input::Scratch))), 64);
            let distance = builder.resize(builder.sub(slack, builder.address_bits(self.base(base))), int);
            builder.binary(Op::LLVMAShr, distance, int.constant(unit.ilog2().into()))
        } else {
            int.poison()
        };
        let indices = builder.add(own, builder.repeat(shared, self.width()));
        Some(Scattered {
            base: self.lowered(self.base(base), below),
            indices,
            idle,
            unit,
            is_signed,
            source: None,
        })
    }
}

fn stays_in_bounds(pointer: Value) -> bool {
    !pointer.is(Op::LLVMGetElementPtr) || pointer.is_in_bounds() && stays_in_bounds(pointer.operand(0))
}
