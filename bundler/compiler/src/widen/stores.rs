//! Stores: contiguous, to one place, or scattered.

use super::Widener;
use super::places::{Access, Row};
use crate::analysis::address;
use crate::item::Input;
use crate::llvm::{Builder, Type, Value};

impl Widener<'_> {
    pub(super) fn store(&mut self, store: Value) {
        let (value, pointer) = (store.operand(0), store.operand(1));
        if self.shapes.is_uniform(pointer) && self.shapes.is_uniform(value) {
            self.builder.copy(store, &[self.base(value), self.base(pointer)]);
            return;
        }
        let Some(access) = self.access(store) else {
            self.one_lane_at_a_time(store);
            return;
        };
        if self.shapes.is_uniform(pointer) && !access.ty.is_vector() {
            self.builder.copy(store, &[self.last_active(self.vector(value)), self.base(pointer)]);
            return;
        }
        let (row, element) = (self.row(pointer), access.bytes / i64::from(access.ty.lanes()));
        let has_short_gaps =
            |row: &Row| row.stride % element == 0 && (access.bytes + 1..=4 * element).contains(&row.stride);
        if let Some(row) =
            row.filter(|row| access.has_masked_form && self.isa.mask_registers && has_short_gaps(row))
        {
            return self.store_with_gaps(store, access, row);
        }
        let Some(row) = row.filter(|row| row.stride.abs() == access.bytes) else {
            self.remark(
                store,
                match self.shapes.of_value(pointer) {
                    Some(_) => "a scatter: neighbouring work-items do not write neighbouring elements",
                    None => "a scatter: the address does not step evenly from one work-item to the next",
                },
            );
            return self.scatter(store, access);
        };
        let (builder, register_bytes) = (&self.builder, self.isa.vector_bits / 8);
        let may_stream = self.mask.is_none()
            && (access.bytes * i64::from(access.width)) % 64 == 0
            && address::object(pointer).is_some_and(|object| self.version.streamed.contains(&object));
        let streaming =
            if may_stream { self.base(self.item.param(Input::Streaming)) } else { Type::bool().zero() };
        let (scattered, may_often_fail) =
            (self.scattered(store, self.may_often_fail(pointer)), self.may_often_fail(pointer));
        let [base, indices, idle] = scattered.parts();
        let args =
            [self.vector(value), row.first, row.valid, self.mask_or_all(), streaming, base, indices, idle];
        builder.enclosed(
            Type::void(),
            args,
            |builder, [vector, first, valid, mask, streaming, parts @ ..]| {
                let scattered = scattered.with_parts(parts);
                let in_memory_order =
                    |vector| if row.stride < 0 { access.reversed(builder, vector) } else { vector };
                let lowest = access.lowest(builder, first, row.stride);
                let (ordered, element_mask) =
                    (in_memory_order(vector), builder.stretch(in_memory_order(mask), access.ty.lanes()));
                let write = |vector| {
                    builder.store(vector, lowest).set_align(access.align);
                };
                let whole = || {
                    let is_aligned = || {
                        builder.is_zero(
                            builder.and_constant(builder.address_bits(lowest), i64::from(register_bytes) - 1),
                        )
                    };
                    let streams = if may_stream { builder.and(streaming, is_aligned()) } else { streaming };
                    builder.either(
                        streams,
                        || builder.store(ordered, lowest).set_align(register_bytes).set_streaming(),
                        || write(ordered),
                    );
                };
                let failed = || match may_often_fail {
                    true => store_each(builder, access, vector, scattered.addresses(builder, access, mask)),
                    false => store_active(builder, access, vector, mask, scattered.lookup(builder)),
                };
                let each = || {
                    store_active(builder, access, vector, mask, |lane| {
                        builder.offset(first, builder.mul(lane, lane.ty().constant(row.stride)))
                    })
                };
                let masked = || {
                    builder
                        .intrinsic(
                            "masked.store",
                            &[ordered.ty(), lowest.ty()],
                            &[ordered, lowest, element_mask],
                        )
                        .set_argument_align(1, access.align);
                };
                // Masked stores are slow on many processors that have them.
                let contiguous = || match () {
                    () if mask.is_all_ones() => whole(),
                    () if access.has_masked_form && self.isa.mask_registers => masked(),
                    () if access.is_owned => write(builder.select(
                        element_mask,
                        ordered,
                        builder.load(ordered.ty(), lowest).set_align(access.align),
                    )),
                    () if access.has_masked_form => builder.either(builder.all(mask), whole, masked),
                    () => builder.either(builder.all(mask), whole, each),
                };
                builder.fork(valid, contiguous, failed).inspect(|branch| branch.set_likely());
                None
            },
        );
    }

    /// Some fields of each lane's small record, as one store under a mask.
    fn store_with_gaps(&self, store: Value, access: Access, row: Row) {
        let count = access.ty.lanes();
        let pitch = (row.stride * i64::from(count) / access.bytes) as u32;
        let scattered = self.scattered(store, false);
        let [base, indices, idle] = scattered.parts();
        let args =
            [self.vector(store.operand(0)), row.first, row.valid, self.mask_or_all(), base, indices, idle];
        self.builder.enclosed(Type::void(), args, |builder, [vector, first, valid, mask, parts @ ..]| {
            let places = || {
                (0..access.width * pitch)
                    .map(|index| (index % pitch < count).then_some((index / pitch, index % pitch)))
            };
            let masked = || {
                let fields = places().map(|place| place.map(|(lane, field)| lane * count + field));
                let spread = builder.shuffle(vector, vector.ty().poison(), fields);
                let lanes = places().map(|place| Some(place.map_or(access.width, |(lane, _)| lane)));
                let args = [spread, first, builder.shuffle(mask, mask.ty().zero(), lanes)];
                builder
                    .intrinsic("masked.store", &[spread.ty(), first.ty()], &args)
                    .set_argument_align(1, access.align);
            };
            let failed =
                || store_active(builder, access, vector, mask, scattered.with_parts(parts).lookup(builder));
            builder.fork(valid, masked, failed).inspect(|branch| branch.set_likely());
            None
        });
    }

    /// Where lanes write one place, the last wins, as it would one at a time.
    fn last_active(&self, vector: Value) -> Value {
        let builder = &self.builder;
        let Some(mask) = self.mask else { return builder.lane(vector, self.width() - 1) };
        let bits = builder.mask_bits(mask);
        let idle_above = builder.intrinsic("ctlz", &[bits.ty()], &[bits, Type::bool().constant(1)]);
        builder.extract(
            vector,
            builder.sub(
                Type::int(32).constant((self.width() - 1).into()),
                builder.resize(idle_above, Type::int(32)),
            ),
        )
    }

    fn scatter(&self, store: Value, access: Access) {
        let (builder, vector) = (&self.builder, self.vector(store.operand(0)));
        if let Some(addresses) = self.evenly_spaced(store) {
            store_each(builder, access, vector, addresses);
        } else if self.isa.scatter && !access.ty.is_vector() && access.bytes >= 4 {
            let pointers = self.pointers(store);
            let args = [vector, pointers, self.mask_or_all()];
            builder
                .intrinsic("masked.scatter", &[vector.ty(), pointers.ty()], &args)
                .set_argument_align(1, access.align);
        } else if let Some(mask) =
            self.mask.filter(|_| self.width() > 8 && !self.is_in_scratch(store.operand(1)))
        {
            // Often few lanes of a wide gang are active. In scratch, idle lanes cost next to nothing.
            let scattered = self.scattered(store, false);
            let [base, indices, idle] = scattered.parts();
            builder.enclosed(
                Type::void(),
                [vector, mask, base, indices, idle],
                |builder, [vector, mask, parts @ ..]| {
                    store_active(builder, access, vector, mask, scattered.with_parts(parts).lookup(builder));
                    None
                },
            );
        } else {
            store_each(builder, access, vector, self.addresses(store, access));
        }
    }
}

/// A loop over the active lanes, which is short and takes as long as there are any.
fn store_active(
    builder: &Builder,
    access: Access,
    vector: Value,
    mask: Value,
    address_of: impl Fn(Value) -> Value,
) {
    let values = builder.spill(vector);
    builder.for_each_lane(mask, |lane| {
        let value =
            builder.load(access.ty, builder.step(values, lane, access.bytes as u64)).set_align(access.align);
        builder.store(value, address_of(lane)).set_align(access.align);
    });
}

fn store_each(builder: &Builder, access: Access, vector: Value, addresses: Vec<Value>) {
    let count = access.ty.lanes();
    for (lane, address) in (0..).zip(addresses) {
        let own = if access.ty.is_vector() {
            builder.pick(vector, lane * count..(lane + 1) * count)
        } else {
            builder.lane(vector, lane)
        };
        builder.store(own, address).set_align(access.align);
    }
}
