//! Where a gang's loads and stores go.

use clbake_format::abi::{MAX_BUFFER_BYTES, SCRATCH_SLACK};

use super::Widener;
use crate::analysis::address;
use crate::item::Input;
use crate::llvm::{Builder, Op, Type, Value};
use crate::space;

/// One load or store, as far as its emitters care.
#[derive(Clone, Copy)]
pub(super) struct Access {
    /// What each lane moves.
    pub ty: Type,
    pub bytes: i64,
    pub align: u32,
    pub width: u32,
    /// Whether the ISA can do it under a mask.
    pub has_masked_form: bool,
    /// Whether the memory around it is mapped and belongs to this thread, so that idle lanes may touch it.
    pub is_owned: bool,
}

/// Lanes `stride` bytes apart from `first`, if `valid`.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub first: Value,
    pub stride: i64,
    pub valid: Value,
}

/// Any addresses: `base + index * unit` for each lane's index.
#[derive(Clone, Copy)]
pub(super) struct Scattered {
    pub base: Value,
    pub indices: Value,
    pub unit: u64,
    pub is_signed: bool,
    /// Whether index 0 may be read whenever any index may.
    pub base_is_readable: bool,
}

impl Access {
    pub fn wide_type(self) -> Type {
        self.ty.scalar().vector(self.ty.lanes() * self.width)
    }

    /// Turns the order of the lanes round, keeping each one's elements in order.
    pub fn reversed(self, builder: &Builder, vector: Value) -> Value {
        let count = vector.ty().lanes() / self.width;
        builder.pick(vector, (0..self.width).rev().flat_map(|lane| lane * count..(lane + 1) * count))
    }

    /// The lowest address of a row.
    pub fn lowest(self, builder: &Builder, first: Value, stride: i64) -> Value {
        builder.offset_by(first, stride.min(0) * i64::from(self.width - 1))
    }

    /// Each lane's address, and for idle lanes that of a spare stack slot.
    pub fn harmless_addresses(self, builder: &Builder, pointers: Value, mask: Value) -> Vec<Value> {
        let spare = builder.slot(self.ty).set_align(self.align.max(builder.layout().align(self.ty)));
        let spare = builder.repeat(builder.in_space(spare, pointers.ty().address_space()), self.width);
        let chosen = builder.select(mask, pointers, spare);
        (0..self.width).map(|lane| builder.lane(chosen, lane)).collect()
    }
}

impl Scattered {
    pub fn pointers(self, builder: &Builder) -> Value {
        if self.is_signed {
            return builder.step(self.base, self.indices, self.unit);
        }
        // Gather instructions sign-extend their indices.
        let half = 1i64 << 31;
        let middle = builder.offset_by(self.base, half * self.unit as i64);
        builder.step(middle, builder.xor(self.indices, self.indices.ty().constant(half)), self.unit)
    }

    pub fn addresses(self, builder: &Builder) -> Vec<Value> {
        let usize = builder.layout().usize();
        let extended = |index| {
            if self.is_signed { builder.resize_signed(index, usize) } else { builder.resize(index, usize) }
        };
        (0..self.indices.ty().lanes())
            .map(|lane| builder.step(self.base, extended(builder.lane(self.indices, lane)), self.unit))
            .collect()
    }
}

impl Widener<'_> {
    /// `None` for a type whose lanes would not lie in a vector as they do in memory.
    pub(super) fn access(&self, instruction: Value) -> Option<Access> {
        let (ty, layout, pointer) =
            (instruction.accessed_type(), self.builder.layout(), instruction.address()?);
        let (bits, bytes) = (layout.bits(ty.scalar()), layout.stored_size(ty));
        let in_scratch = pointer.ty().address_space() == space::LOCAL
            || address::object(pointer) == Some(self.item.param(Input::Scratch));
        (bits >= 8 && bits.is_power_of_two()).then(|| Access {
            ty,
            bytes: bytes as i64,
            align: instruction.align().min(layout.align(ty.scalar())),
            width: self.width(),
            has_masked_form: self.isa.masked_access_bits != 0 && bits >= self.isa.masked_access_bits.into(),
            is_owned: in_scratch && bytes * u64::from(self.width()) <= SCRATCH_SLACK as u64,
        })
    }

    /// The first byte of the one object that a pointer points into, if that is known.
    fn object_start(&self, pointer: Value) -> Option<Value> {
        address::object(pointer).filter(|&object| !matches!(self.item.input_of(object), Some(Input::Kept(_))))
    }

    pub(super) fn row(&self, pointer: Value) -> Option<Row> {
        let (builder, shape) = (&self.builder, self.shapes.of_value(pointer)?);
        let row = Row { first: self.base(pointer), stride: shape.stride, valid: self.valid(pointer) };
        if !shape.loose || self.is_convergent() {
            return Some(row);
        }
        // An idle lane 0 may have wrapped, and be off by a multiple of 2^32. Its true place is in
        // the object or just outside it.
        let slack = ((1 << 32) - MAX_BUFFER_BYTES as i64) / 2;
        let (object, below) = match self.object_start(pointer) {
            Some(start) => (start, slack),
            None => {
                (address::object(pointer).filter(|_| pointer.ty().address_space() == space::LOCAL)?, 1 << 31)
            }
        };
        let floor = builder.offset_by(self.base(object), -below);
        let distance = builder.sub(builder.address_bits(row.first), builder.address_bits(floor));
        let first = builder.offset(floor, builder.and_constant(distance, u32::MAX.into()));
        (shape.stride.abs() * i64::from(self.width()) < slack).then_some(Row { first, ..row })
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
            indices: if is_signed {
                builder.resize_signed(self.vector(own), int)
            } else {
                builder.resize(self.vector(own), int)
            },
            base_is_readable: shared.is_empty() && self.object_start(base) == Some(base),
            base: shared
                .into_iter()
                .fold(self.base(base), |base, (index, bytes)| builder.step(base, self.base(index), bytes)),
            unit,
            is_signed: is_signed || own.ty().int_bits() < 32,
        })
    }

    /// The addresses as one base and 32-bit indices, which take half the registers of pointers.
    pub(super) fn scattered(&self, pointer: Value) -> Option<Scattered> {
        self.singly_indexed(pointer).or_else(|| self.indexed_in_object(pointer))
    }

    pub(super) fn indexed_in_object(&self, pointer: Value) -> Option<Scattered> {
        let (builder, layout) = (&self.builder, self.builder.layout());
        let (mut base, mut steps) = (pointer, Vec::new());
        let mut descend = |base: &mut Value, stop_inside: bool| {
            while base.is_instruction()
                && base.is(Op::LLVMGetElementPtr)
                && !(stop_inside && self.shapes.is_uniform(*base) && stays_in_bounds(*base))
            {
                let (inner, more) = address::steps(*base, layout);
                steps.extend(more);
                *base = inner;
            }
            let stride_of = |&(index, bytes): &(Value, u64)| {
                index.as_int().map_or(bytes, |index| bytes.wrapping_mul(index as u64))
            };
            1u64 << steps.iter().map(|step| stride_of(step).trailing_zeros()).min().unwrap_or(0).min(3)
        };
        // Any two places in an object are under 2^32 bytes apart, which is 2^31 units of two or more.
        let is_small = pointer.ty().address_space() != space::GLOBAL
            && pointer.ty().address_space() != space::CONSTANT
            || layout.usize().int_bits() == 32;
        let mut unit = descend(&mut base, true);
        let is_signed = unit > 1 || is_small;
        if !is_signed {
            unit = descend(&mut base, false);
        }
        let is_start = self.object_start(base) == Some(base);
        if !self.shapes.is_uniform(base) || !is_signed && !is_start {
            return None;
        }
        let int = Type::int(32);
        let (mut shared, mut own) = (int.zero(), self.wide(int).zero());
        for (index, bytes) in steps {
            let scaled = |index: Value| {
                builder.mul(
                    builder.resize_signed(index, index.ty().with_scalar(int)),
                    index.ty().with_scalar(int).constant((bytes / unit) as i64),
                )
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
        let indices = builder.add(own, builder.repeat(shared, self.width()));
        Some(Scattered {
            base: self.base(base),
            indices,
            unit,
            is_signed,
            base_is_readable: is_start || is_small && base.ty().address_space() == space::LOCAL,
        })
    }

    pub(super) fn pointers(&self, pointer: Value) -> Value {
        self.scattered(pointer)
            .map_or_else(|| self.vector(pointer), |scattered| scattered.pointers(&self.builder))
    }

    /// Each lane's address, where all lanes are active.
    pub(super) fn addresses(&self, pointer: Value) -> Vec<Value> {
        let (builder, lanes) = (&self.builder, 0..self.width());
        match (self.shapes.of_value(pointer), self.scattered(pointer)) {
            (Some(shape), _) if !shape.checked => lanes
                .map(|lane| builder.offset_by(self.base(pointer), shape.stride * i64::from(lane)))
                .collect(),
            (_, Some(scattered)) => scattered.addresses(builder),
            _ => lanes.map(|lane| builder.lane(self.vector(pointer), lane)).collect(),
        }
    }
}

fn stays_in_bounds(pointer: Value) -> bool {
    !pointer.is(Op::LLVMGetElementPtr) || pointer.is_in_bounds() && stays_in_bounds(pointer.operand(0))
}
