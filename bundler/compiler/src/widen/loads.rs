//! Loads: contiguous, strided or gathered.

use super::Widener;
use super::patterns::Pattern;
use super::places::{Access, Row};
use crate::llvm::{Builder, Type, Value};

/// Up to this many elements are read for each one that a lane wants.
const MAX_WASTE: i64 = 8;

impl Widener<'_> {
    pub(super) fn load(&mut self, load: Value) -> Option<Value> {
        let (access, pointer) = (self.access(load)?, load.operand(0));
        let element = access.bytes / i64::from(access.ty.lanes());
        let has_gaps =
            |row: &Row| access.ty.is_vector() && access.bytes >= 8 && row.stride.abs() > access.bytes.max(16);
        let is_dense = |row: &Row| {
            row.stride % element == 0
                && row.stride.abs() <= (MAX_WASTE * element).max(access.bytes)
                && !has_gaps(row)
        };
        let Some(row) = self.row(pointer).filter(is_dense) else {
            if let Some(loaded) = self.load_by_pattern(load, access) {
                return Some(loaded);
            }
            self.remark(
                load,
                match self.shapes.of_value(pointer) {
                    Some(_) => "a gather: neighbouring work-items read far apart",
                    None => "a gather: the address does not step evenly from one work-item to the next",
                },
            );
            return Some(self.gather(load, access));
        };
        let page_bytes = i64::from(self.isa.readable_page_bytes.max(1));
        let has_gather = self.has_gather(access);
        let scattered = self.scattered(load, !has_gather && self.may_often_fail(pointer));
        let may_often_fail = self.may_often_fail(pointer);
        let [base, indices, idle] = scattered.parts();
        let args = [row.first, row.valid, self.mask_or_all(), base, indices, idle];
        Some(self.builder.enclosed(access.wide_type(), args, |builder, [first, valid, mask, parts @ ..]| {
            let scattered = scattered.with_parts(parts);
            let is_contiguous = row.stride.abs() == access.bytes;
            let is_safe = row.stride == 0 || is_contiguous && (access.is_owned || access.has_masked_form);
            // What lies between two active lanes is in the same object.
            let ends_are_active = || {
                let bits = builder.mask_bits(mask);
                let ends = bits.ty().constant(1 | 1 << (access.width - 1));
                builder.eq(builder.and(bits, ends), ends)
            };
            // So is an active lane's page mapped, all of it.
            let is_in_one_page = || {
                let lowest = builder.address_bits(access.lowest(builder, first, row.stride));
                let span = row.stride.abs() * i64::from(access.width - 1) + access.bytes;
                builder.slt(
                    builder.and_constant(lowest, page_bytes - 1),
                    lowest.ty().constant(page_bytes - span + 1),
                )
            };
            let is_plain = if is_safe || mask.is_all_ones() {
                valid
            } else {
                builder.and(valid, builder.or(ends_are_active(), is_in_one_page()))
            };
            let fast =
                || match is_contiguous && access.has_masked_form && !access.is_owned && !mask.is_all_ones() {
                    true => masked_load(builder, access, first, row.stride, mask),
                    false => covering_load(builder, access, first, row.stride),
                };
            let slow = || match () {
                () if has_gather => gather_instruction(builder, access, scattered.pointers(builder), mask),
                () if may_often_fail => {
                    load_each(builder, access, scattered.addresses(builder, access, mask))
                }
                () => load_active(builder, access, mask, scattered.lookup(builder)),
            };
            Some(builder.choose(is_plain, fast, slow))
        }))
    }

    /// For a whole gang, as then all that lies between its lanes is in one object.
    fn load_by_pattern(&self, load: Value, access: Access) -> Option<Value> {
        let pointer =
            Some(load.operand(0)).filter(|&at| self.mask.is_none() && self.shapes.of_value(at).is_none())?;
        let Pattern { offsets, holds } = self.pattern(pointer)?;
        let element = access.bytes / i64::from(access.ty.lanes());
        let (lowest, highest) = (*offsets.iter().min()?, *offsets.iter().max()?);
        let is_dense = highest - lowest <= MAX_WASTE / 2 * element * i64::from(access.width);
        (is_dense && offsets.iter().all(|offset| offset % element == 0)).then_some(())?;
        let (scattered, has_gather) = (self.scattered(load, false), self.has_gather(access));
        let [base, indices, idle] = scattered.parts();
        let (args, all) = ([holds, base, indices, idle], self.mask_or_all());
        Some(self.builder.enclosed(access.wide_type(), args, |builder, [holds, parts @ ..]| {
            let scattered = scattered.with_parts(parts);
            let fast = || {
                let start = builder.offset_by(scattered.first(builder), lowest);
                let places = offsets.iter().map(|offset| ((offset - lowest) / element) as u32);
                load_elements(builder, access, start, &places.collect::<Vec<_>>())
            };
            let slow = || match has_gather {
                true => gather_instruction(builder, access, scattered.pointers(builder), all),
                false => load_active(builder, access, all, scattered.lookup(builder)),
            };
            Some(builder.choose(holds, fast, slow))
        }))
    }

    pub(super) fn prefetch(&self, prefetch: Value) {
        const CACHE_LINE: usize = 64;
        let address = prefetch.operand(0);
        let Some(shape) = self.shapes.of_value(address).filter(|_| self.version.guesses.is_some()) else {
            return;
        };
        for offset in (0..(shape.stride * i64::from(self.width())).clamp(1, 1024)).step_by(CACHE_LINE) {
            self.builder.copy(prefetch, &[self.builder.offset_by(self.base(address), offset)]);
        }
    }

    fn has_gather(&self, access: Access) -> bool {
        self.isa.gather
            && matches!(access.bytes, 4 | 8)
            && !(access.ty.is_vector() && access.ty.scalar().is_pointer())
    }

    fn gather(&self, load: Value, access: Access) -> Value {
        // The instruction is far shorter, which is all that counts in code that seldom runs.
        let is_quicker = || self.isa.prefer_gather && self.evenly_spaced(load).is_none();
        if self.has_gather(access) && (self.is_cold[self.block] || is_quicker()) {
            return gather_instruction(&self.builder, access, self.pointers(load), self.mask_or_all());
        }
        load_each(&self.builder, access, self.addresses(load, access))
    }
}

/// A loop over the active lanes, which is short and takes as long as there are any.
fn load_active(builder: &Builder, access: Access, mask: Value, address_of: impl Fn(Value) -> Value) -> Value {
    let values = builder.spill(access.wide_type().zero());
    builder.for_each_lane(mask, |lane| {
        let value = builder.load(access.ty, address_of(lane)).set_align(access.align);
        builder.store(value, builder.step(values, lane, access.bytes as u64)).set_align(access.align);
    });
    builder.get(values)
}

fn covering_load(builder: &Builder, access: Access, first: Value, stride: i64) -> Value {
    if stride == 0 {
        return builder.repeat(builder.load(access.ty, first).set_align(access.align), access.width);
    }
    let step = (stride.abs() * i64::from(access.ty.lanes()) / access.bytes) as u32;
    let places = (0..access.width).map(|lane| step * if stride > 0 { lane } else { access.width - 1 - lane });
    load_elements(builder, access, access.lowest(builder, first, stride), &places.collect::<Vec<_>>())
}

/// Reads from the lowest lane to the highest and no further, in two parts if that is no power of two.
/// `places` count elements from `lowest`.
fn load_elements(builder: &Builder, access: Access, lowest: Value, places: &[u32]) -> Value {
    let count = access.ty.lanes();
    let element = access.bytes / i64::from(count);
    let length = places.iter().copied().fold(0, u32::max) + count;
    let part = 1 << length.ilog2();
    let read = |skipped: u32| {
        builder
            .load(access.ty.scalar().vector(part), builder.offset_by(lowest, i64::from(skipped) * element))
            .set_align(access.align)
    };
    let wanted = places.iter().flat_map(|&place| place..place + count);
    if length == part {
        return builder.pick(read(0), wanted);
    }
    builder.shuffle(
        read(0),
        read(length - part),
        wanted.map(|index| Some(if index < part { index } else { index + 2 * part - length })),
    )
}

fn masked_load(builder: &Builder, access: Access, first: Value, stride: i64, mask: Value) -> Value {
    let in_memory_order = |vector| if stride < 0 { access.reversed(builder, vector) } else { vector };
    let (ty, lowest) = (access.wide_type(), access.lowest(builder, first, stride));
    let mask = builder.stretch(in_memory_order(mask), access.ty.lanes());
    in_memory_order(
        builder
            .intrinsic("masked.load", &[ty, first.ty()], &[lowest, mask, ty.zero()])
            .set_argument_align(0, access.align),
    )
}

fn gather_instruction(builder: &Builder, access: Access, pointers: Value, mask: Value) -> Value {
    let element = if access.ty.is_vector() { Type::int(8 * access.bytes as u32) } else { access.ty };
    let ty = element.vector(access.width);
    let gathered = builder.intrinsic("masked.gather", &[ty, pointers.ty()], &[pointers, mask, ty.zero()]);
    builder.bitcast(gathered.set_argument_align(0, access.align), access.wide_type())
}

fn load_each(builder: &Builder, access: Access, addresses: Vec<Value>) -> Value {
    let lanes: Vec<Value> = addresses
        .into_iter()
        .map(|address| builder.load(access.ty, address).set_align(access.align))
        .collect();
    builder.concatenate(&lanes)
}
