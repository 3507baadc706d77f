//! Where a gang's loads and stores go.

use clbake_format::abi::{MAX_BUFFER_BYTES, SCRATCH_SLACK};

use super::Widener;
use crate::analysis::address;
use crate::item::Input;
use crate::llvm::{Builder, Type, Value};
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
    pub fn addresses(self, builder: &Builder, pointers: Value, mask: Value) -> Vec<Value> {
        let spare = || builder.slot(self.ty).set_align(self.align.max(builder.layout().align(self.ty)));
        let spares = || builder.repeat(builder.in_space(spare(), pointers.ty().address_space()), self.width);
        builder.lanes(if mask.is_all_ones() { pointers } else { builder.select(mask, pointers, spares()) })
    }
}

impl Widener<'_> {
    /// `None` for a type whose lanes would not lie in a vector as they do in memory.
    pub(super) fn access(&self, instruction: Value) -> Option<Access> {
        let (ty, layout, pointer) =
            (instruction.accessed_type(), self.builder.layout(), instruction.address()?);
        let (bits, bytes) = (layout.bits(ty.scalar()), layout.stored_size(ty));
        (bits >= 8 && bits.is_power_of_two()).then(|| Access {
            ty,
            bytes: bytes as i64,
            align: instruction.align().min(layout.align(ty.scalar())),
            width: self.width(),
            has_masked_form: self.isa.masked_access_bits != 0 && bits >= self.isa.masked_access_bits.into(),
            is_owned: self.is_in_scratch(pointer) && bytes * u64::from(self.width()) <= SCRATCH_SLACK as u64,
        })
    }

    pub(super) fn is_in_scratch(&self, pointer: Value) -> bool {
        pointer.ty().address_space() == space::LOCAL
            || address::object(pointer) == Some(self.item.param(Input::Scratch))
    }

    /// The one object that a pointer points into, if it starts at most [`Input::Below`] before that.
    pub(super) fn object_start(&self, pointer: Value) -> Option<Value> {
        address::object(pointer).filter(|&object| !matches!(self.item.input_of(object), Some(Input::Kept(_))))
    }

    pub(super) fn lowered(&self, pointer: Value, bytes: Value) -> Value {
        let bytes = self.builder.resize(bytes, self.builder.layout().usize());
        self.builder.offset(pointer, self.builder.sub(bytes.ty().zero(), bytes))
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
            Some(start) => (self.lowered(self.base(start), self.base(self.item.param(Input::Below))), slack),
            None => {
                let object =
                    address::object(pointer).filter(|_| pointer.ty().address_space() == space::LOCAL)?;
                (self.base(object), 1 << 31)
            }
        };
        let floor = builder.offset_by(object, -below);
        let distance = builder.sub(builder.address_bits(row.first), builder.address_bits(floor));
        let first = builder.offset(floor, builder.and_constant(distance, u32::MAX.into()));
        (shape.stride.abs() * i64::from(self.width()) < slack).then_some(Row { first, ..row })
    }
}
