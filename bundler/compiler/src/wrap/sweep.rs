//! Runs one region for all work-items of a group.

use clbake_format::abi::{INTERIOR_REACH, SUB_GROUP_SIZE, launch};

use super::{Gangs, Group, Wrapper};
use crate::item::{Input, Item};
use crate::llvm::{Function, Type, Value};
use crate::plan::Tile;

pub(super) struct Sweep<'a> {
    pub wrapper: &'a Wrapper<'a>,
    pub group: &'a Group,
    pub region: &'a Item,
    pub kept: Vec<Value>,
}

impl Sweep<'_> {
    pub fn run(&self, gangs: &Option<Gangs>) {
        let builder = self.wrapper.builder;
        let [across, down, deep] = self.wrapper.body.axes.map(|axis| self.group.extent[axis]);
        if gangs.is_none() && self.region.runs_once() {
            self.call(self.region.function, [across.ty().zero(); 3], 1, None);
            return;
        }
        let rows = gangs.and_then(|gangs| gangs.full).map_or(1, |(_, tile)| tile.rows);
        builder.count_up(deep, 1, |z| {
            let first = gangs.map_or(z.ty().zero(), |gangs| self.run_short_rows(gangs, z));
            let rest = builder.sub(down, first);
            let run_rest = || {
                builder.count_up(rest, rows.into(), |y| {
                    let y = builder.add(first, y).set_no_signed_wrap();
                    match *gangs {
                        Some(gangs) => self.run_row(gangs, [y, z]),
                        None => builder.count_up(across, 1, |x| {
                            self.call(self.region.function, [x, y, z], 1, None);
                        }),
                    }
                })
            };
            if first.is_constant() { run_rest() } else { builder.if_then(builder.ult(first, down), run_rest) }
        });
    }

    /// Runs rows for as long as each is one full gang, and gives the first that is left.
    fn run_short_rows(&self, gangs: Gangs, z: Value) -> Value {
        let (builder, zero) = (self.wrapper.builder, z.ty().zero());
        let Some((function, tile)) = gangs.full.filter(|_| gangs.has_short_rows) else { return zero };
        let [across, down, _] = self.wrapper.body.axes.map(|axis| self.group.extent[axis]);
        let [width, rows] = [tile.width, tile.rows].map(|count| z.ty().constant(count.into()));
        let last = builder.sub(down, rows);
        let run = || {
            builder.repeat_while(zero, |y| {
                let ran = self.call(function, [zero, y, z], tile.width, None);
                let next = builder.select(ran, builder.add(y, rows).set_no_signed_wrap(), y);
                (next, builder.and(ran, builder.ule(next, last)))
            })
        };
        let are_short = builder.eq(across, width);
        are_short.set_name("rows_are_short");
        builder.choose(builder.and(are_short, builder.ule(rows, down)), run, || zero)
    }

    /// Goes along a row, or a tile's worth of rows, with full gangs wherever they will run.
    fn run_row(&self, Gangs { full, narrow, general, lanes, is_spent, .. }: Gangs, [y, z]: [Value; 2]) {
        let builder = self.wrapper.builder;
        let [across, down, _] = self.wrapper.body.axes.map(|axis| self.group.extent[axis]);
        let number = |value: u32| y.ty().constant(value.into());
        let tile = full.map_or(Tile { width: lanes, rows: 1 }, |(_, tile)| tile);
        let rows = if tile.rows == 1 {
            number(1)
        } else {
            builder.min_unsigned(builder.sub(down, y), number(tile.rows))
        };
        let last_start = builder.select(
            builder.eq(rows, number(tile.rows)),
            builder.sub(across, number(tile.width)),
            y.ty().constant(-1),
        );
        let before = builder.block();
        let [done, partial, whole, outer] =
            ["row_done", "general_gang", "full_gang", "gangs"].map(|name| builder.new_block(name));
        builder.jump(outer);
        builder.go_to(outer);
        // Two loops, so that what only the general gang needs takes no registers in the inner one.
        let start = builder.phi(y.ty());
        start.add_incoming(number(0), before);
        builder.jump(whole);
        builder.go_to(whole);
        let x = builder.phi(y.ty());
        x.add_incoming(start, outer);
        let advance = |by: u32, counter: Value| {
            let next = builder.add(x, number(by)).set_no_signed_wrap();
            if let Some(test) = is_spent {
                let ask = builder.new_block("is_spent");
                builder.branch(builder.slt(next, across), ask, done);
                builder.go_to(ask);
                builder.branch(self.call(test, [next, y, z], lanes, None), done, counter.block());
            } else {
                builder.branch(builder.slt(next, across), counter.block(), done);
            }
            counter.add_incoming(next, builder.block());
        };
        if let Some((function, _)) = full {
            let [ran, attempt] = ["ran", "attempt"].map(|name| builder.new_block(name));
            builder.branch(builder.slt(last_start, x), partial, attempt);
            builder.go_to(attempt);
            builder.branch(self.call(function, [x, y, z], tile.width, None), ran, partial).set_likely();
            builder.go_to(ran);
            advance(tile.width, x);
        } else {
            builder.jump(partial);
        }
        builder.go_to(partial);
        builder.count_up(rows, 1, |row| {
            let (at, left) = ([x, builder.add(y, row).set_no_signed_wrap(), z], builder.sub(across, x));
            let (no, fits) = (Type::bool().zero(), builder.ule(number(lanes), left));
            let ran = narrow
                .map_or(no, |narrow| builder.choose(fits, || self.call(narrow, at, lanes, None), || no));
            builder.if_then(builder.not(ran), || {
                self.call(general, at, lanes, Some(builder.resize(left, Type::int(32))));
            });
        });
        advance(lanes, start);
        builder.go_to(done);
    }

    /// `position` is within the group, by axis.
    fn call(&self, function: Function, position: [Value; 3], width: u32, count: Option<Value>) -> Value {
        let Wrapper { builder, launch, body, .. } = self.wrapper;
        let usize = builder.layout().usize();
        let local_id = |dimension| {
            position
                [body.axes.iter().position(|&axis| axis == dimension).expect("the axes are a permutation")]
        };
        let [across, down, deep] = body.axes.map(|axis| builder.resize(self.group.extent[axis], usize));
        let [x, y, z] = position.map(|along| builder.resize(along, usize));
        let has_barriers = body.regions.len() > 1;
        let seat = || builder.add(x, builder.mul(across, builder.add(y, builder.mul(down, z))));
        let value_of = |(input, param): (Input, Value)| match input {
            Input::Arg(index) => self.wrapper.args[index],
            Input::GlobalId(d) if count.is_none() && width == 1 => {
                builder.add(self.group.first_global_id[d], local_id(d))
            }
            Input::GlobalId(d) => {
                builder.add(self.group.first_global_id[d], local_id(d)).set_no_signed_wrap()
            }
            Input::LocalId(d) => local_id(d),
            Input::GroupId(d) => self.group.id[d],
            Input::GlobalSize(d) => builder.resize(launch.size[d], param.ty()),
            Input::LocalSize(d) => builder.resize(launch.local_size[d], param.ty()),
            Input::NumGroups(d) => builder.resize(launch.groups[d], param.ty()),
            Input::GlobalOffset(d) => builder.resize(launch.offset[d], param.ty()),
            Input::WorkDim => builder.resize(launch.work_dim, param.ty()),
            Input::Scratch => self.wrapper.scratch,
            Input::LocalMemory => builder.in_space(self.wrapper.scratch, param.ty().address_space()),
            Input::Context => self.wrapper.context,
            Input::Streaming => launch.has(builder, launch::STREAMING),
            Input::ShadowedBytes => self.wrapper.shadowed_bytes,
            Input::SubGroup => builder
                .resize(builder.divide_natively(seat(), usize.constant(SUB_GROUP_SIZE.into())).0, param.ty()),
            Input::Lane => param.ty().zero(),
            Input::Variables => self.wrapper.variables,
            Input::Below => {
                let reach = param.ty().constant(INTERIOR_REACH as i64);
                builder.select(launch.has(builder, launch::INTERIOR_POINTERS), reach, param.ty().zero())
            }
            Input::Seat if has_barriers => seat(),
            Input::Seat => usize.zero(),
            Input::SeatsPerRow => across,
            // An odd number of cache lines of floats spreads a private array over the cache's sets.
            Input::SeatCount if has_barriers => {
                let rounded = builder.and_constant(
                    builder.add_constant(builder.mul(across, builder.mul(down, deep)), 15),
                    !15,
                );
                builder.or(rounded, usize.constant(16))
            }
            Input::SeatCount => usize.constant(width.into()),
            Input::Kept(slot) => self.kept[slot],
            Input::KeptSlot(slot) => self.wrapper.kept[slot],
            Input::NextRegion => self.wrapper.next_region,
        };
        builder.call(function, &self.region.params().map(value_of).chain(count).collect::<Vec<_>>())
    }
}
