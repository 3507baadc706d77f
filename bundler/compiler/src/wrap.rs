//! The loops around a work-item's code: over groups, regions, rows and gangs.

use std::mem::offset_of;

use clbake_format::abi::{Geometry, STATUS_OK, launch};

use crate::item::{Input, Item, NARROW_ID_LIMIT};
use crate::llvm::{Builder, Function, Place, Type, Value};
use crate::plan::{Axes, Tile};
use crate::{ArgKind, Signature};

/// The code that runs one region for part of a row.
pub enum Runner {
    /// The region's own function, for one work-item.
    Single,
    /// `general` runs up to `lanes` work-items. `full` runs a whole tile, or declines to.
    Gangs { general: Function, lanes: u32, full: Option<(Function, Tile)> },
}

/// One version of a kernel.
pub struct Body {
    pub regions: Vec<(Item, Runner)>,
    /// The types of the values that a group keeps across barriers.
    pub kept: Vec<Type>,
    pub axes: Axes,
    pub streams: bool,
}

/// What [`Input::SeatCount`] may exceed a group's size by.
pub const SPARE_SEATS: u32 = 2 * crate::plan::MAX_WIDTH;

/// An empty function with the signature that every kernel has.
pub fn kernel_function(beside: Function, name: &str) -> Function {
    let (pointer, usize) = (Type::pointer(0), beside.layout().usize());
    let function = beside.sibling(name, Type::int(32), &[pointer, pointer, usize, usize, pointer, pointer]);
    for read_only in [Place::Param(0), Place::Param(1)] {
        function.add_attribute(read_only, "noalias");
        function.add_attribute(read_only, "readonly");
    }
    function
}

/// Fills a kernel function. Launches that `body` was not compiled for go to `fallback`.
pub fn wrap(
    function: Function,
    kernel: Function,
    signature: &Signature,
    body: &Body,
    fallback: Option<(Function, bool)>,
) {
    let builder = Builder::at_end(function.add_block("entry"));
    let [args, geometry, first_group, end_group, scratch, context] =
        std::array::from_fn(|index| function.param(index));
    let launch = Launch::read(&builder, geometry);
    let finish = builder.new_block("finish");
    if let Some((fallback, needs_disjoint_buffers)) = fallback {
        let limit = builder.layout().usize().constant(NARROW_ID_LIMIT);
        let fits = |d: usize| {
            builder.and(
                builder.ult(launch.offset[d], limit),
                builder.ult(launch.size[d], builder.sub(limit, launch.offset[d])),
            )
        };
        let is_usual = builder.all_of(
            (0..3)
                .map(fits)
                .chain(needs_disjoint_buffers.then(|| launch.has(&builder, launch::DISJOINT_BUFFERS))),
        );
        let [unusual, usual] = ["unusual", "usual"].map(|name| builder.new_block(name));
        builder.branch(is_usual, usual, unusual).set_likely();
        builder.go_to(unusual);
        builder.ret(Some(builder.call(fallback, &function.params())));
        builder.go_to(usual);
    }
    let start = builder.new_block("groups");
    builder.branch(builder.ult(first_group, end_group), start, finish);
    builder.go_to(start);
    let wrapper = Wrapper {
        args: read_args(&builder, args, scratch, kernel, signature),
        kept: body.kept.iter().map(|&ty| builder.slot(ty)).collect(),
        next_region: builder.slot(Type::int(32)),
        builder: &builder,
        launch,
        scratch,
        context,
        body,
    };
    wrapper.for_each_group(first_group, end_group);
    if body.streams {
        builder.if_then(wrapper.launch.has(&builder, launch::STREAMING), || builder.fence());
    }
    builder.jump(finish);
    builder.go_to(finish);
    builder.ret(Some(Type::int(32).constant(STATUS_OK.into())));
}

struct Launch {
    offset: [Value; 3],
    size: [Value; 3],
    local_size: [Value; 3],
    groups: [Value; 3],
    work_dim: Value,
    flags: Value,
}

impl Launch {
    fn read(builder: &Builder, geometry: Value) -> Self {
        let word = |offset| builder.load(builder.layout().usize(), builder.word(geometry, offset));
        let triple = |offset: usize| std::array::from_fn(|d| word(offset + d * size_of::<usize>()));
        Self {
            offset: triple(offset_of!(Geometry, global_offset)),
            size: triple(offset_of!(Geometry, global_size)),
            local_size: triple(offset_of!(Geometry, local_size)),
            groups: triple(offset_of!(Geometry, num_groups)),
            work_dim: word(offset_of!(Geometry, work_dim)),
            flags: word(offset_of!(Geometry, flags)),
        }
    }

    fn has(&self, builder: &Builder, flag: usize) -> Value {
        builder.not(builder.is_zero(builder.and_constant(self.flags, flag as i64)))
    }
}

fn read_args(
    builder: &Builder,
    block: Value,
    scratch: Value,
    kernel: Function,
    signature: &Signature,
) -> Vec<Value> {
    let read = |(index, (arg, ty)): (usize, (&crate::Arg, Type))| {
        let address = builder.offset_by(block, arg.offset.into());
        if let Some(held) = kernel.by_value_type(index) {
            let copy = builder.slot(held).set_align(builder.layout().align(held));
            builder.copy_memory(copy, address, arg.bytes.into());
            return copy;
        }
        if arg.kind != ArgKind::Local {
            return builder.freeze(builder.load(ty, address).set_align(1));
        }
        let offset = builder.load(builder.layout().usize(), address).set_align(1);
        builder.offset(builder.in_space(scratch, ty.address_space()), offset)
    };
    signature.args.iter().zip(kernel.param_types()).enumerate().map(read).collect()
}

struct Wrapper<'a> {
    builder: &'a Builder,
    body: &'a Body,
    launch: Launch,
    args: Vec<Value>,
    scratch: Value,
    context: Value,
    kept: Vec<Value>,
    next_region: Value,
}

/// One work-group, in the type that the body's ids have.
struct Group {
    id: [Value; 3],
    first_global_id: [Value; 3],
    /// The local size, cut off at the end of the range.
    extent: [Value; 3],
}

impl Wrapper<'_> {
    fn for_each_group(&self, first: Value, end: Value) {
        let (builder, launch) = (self.builder, &self.launch);
        let id_type = self.body.regions[0].0.param(Input::GlobalId(0)).ty();
        let counters = [(); 3].map(|()| builder.slot(first.ty()));
        // Most launches have one dimension or start at 0, and dividing takes a while.
        let set = |ids: [Value; 3]| {
            counters.into_iter().zip(ids).for_each(|(counter, id)| builder.set(counter, id))
        };
        builder.either(
            builder.ult(first, launch.groups[0]),
            || set([first, first.ty().zero(), first.ty().zero()]),
            || {
                let (row, x) = builder.divide_natively(first, launch.groups[0]);
                let (z, y) = builder.divide_natively(row, launch.groups[1]);
                set([x, y, z]);
            },
        );
        builder.repeat_while(first, |number| {
            let id = counters.map(|counter| builder.get(counter));
            let start: [Value; 3] = std::array::from_fn(|d| builder.mul(id[d], launch.local_size[d]));
            let narrow =
                |value: &dyn Fn(usize) -> Value| std::array::from_fn(|d| builder.resize(value(d), id_type));
            self.run_regions(&Group {
                id: narrow(&|d| id[d]),
                first_global_id: narrow(&|d| builder.add(start[d], launch.offset[d])),
                extent: narrow(&|d| {
                    builder.min_unsigned(launch.local_size[d], builder.sub(launch.size[d], start[d]))
                }),
            });
            let mut carry = Type::bool().constant(1);
            set(std::array::from_fn(|d| {
                let next = builder.add(id[d], builder.resize(carry, first.ty()));
                carry = builder.eq(next, launch.groups[d]);
                builder.select(carry, first.ty().zero(), next)
            }));
            let next = builder.add_constant(number, 1);
            (next, builder.ult(next, end))
        });
    }

    fn run_regions(&self, group: &Group) {
        let builder = self.builder;
        let done = builder.new_block("group_done");
        let starts: Vec<_> =
            self.body.regions.iter().map(|_| builder.function().add_block("region")).collect();
        builder.jump(starts[0]);
        for ((region, runner), &start) in self.body.regions.iter().zip(&starts) {
            builder.go_to(start);
            builder.store(Type::int(32).zero(), self.next_region);
            let kept = self.kept.iter().map(|&slot| builder.get(slot)).collect();
            Sweep { wrapper: self, group, region, kept }.run(runner);
            let stores =
                region.inputs.contains(&Input::NextRegion).then(|| region.param(Input::NextRegion).users());
            let mut ways: Vec<i64> = stores
                .into_iter()
                .flatten()
                .flat_map(|store| possible_constants(store.operand(0), starts.len()))
                .filter(|&next| next > 0)
                .collect();
            ways.sort_unstable();
            ways.dedup();
            builder.switch(
                builder.get(self.next_region),
                ways.into_iter().map(|next| (next, starts[next as usize])),
                done,
            );
        }
        builder.go_to(done);
    }
}

/// The values below `end` that an integer may have.
fn possible_constants(value: Value, end: usize) -> Vec<i64> {
    let is_choice = |part: Value| part.is(crate::llvm::Op::LLVMPHI) || part.is(crate::llvm::Op::LLVMSelect);
    let choices =
        crate::analysis::guesses::closure([value], |part| is_choice(part) && part.ty() == value.ty());
    let parts = choices
        .iter()
        .flat_map(|choice| choice.operands())
        .chain([value])
        .filter(|part| part.ty() == value.ty() && !choices.contains(part));
    parts.map(Value::as_int).collect::<Option<_>>().unwrap_or_else(|| (0..end as i64).collect())
}

/// Runs one region for all work-items of a group.
struct Sweep<'a> {
    wrapper: &'a Wrapper<'a>,
    group: &'a Group,
    region: &'a Item,
    kept: Vec<Value>,
}

impl Sweep<'_> {
    fn run(&self, runner: &Runner) {
        let builder = self.wrapper.builder;
        let [across, down, deep] = self.wrapper.body.axes.map(|axis| self.group.extent[axis]);
        let rows = if let Runner::Gangs { full: Some((_, tile)), .. } = runner { tile.rows } else { 1 };
        builder.count_up(deep, 1, |z| {
            builder.count_up(down, rows.into(), |y| match *runner {
                Runner::Single => builder.count_up(across, 1, |x| {
                    self.call(self.region.function, [x, y, z], 1, None);
                }),
                Runner::Gangs { general, lanes, full } => {
                    let number = |value: u32| y.ty().constant(value.into());
                    let rows_left = if rows == 1 {
                        number(1)
                    } else {
                        builder.min_unsigned(builder.sub(down, y), number(rows))
                    };
                    builder.repeat_while(across.ty().zero(), |x| {
                        let x = full.map_or(x, |(function, tile)| {
                            self.run_full_gangs(
                                function,
                                tile,
                                [x, y, z],
                                builder.eq(rows_left, number(rows)),
                            )
                        });
                        let rest = || {
                            builder.count_up(rows_left, 1, |row| {
                                self.call(
                                    general,
                                    [x, builder.add(y, row).set_no_signed_wrap(), z],
                                    lanes,
                                    Some(builder.sub(across, x)),
                                );
                            })
                        };
                        builder.if_then(builder.slt(x, across), rest);
                        let next = builder.add_constant(x, lanes.into()).set_no_signed_wrap();
                        (next, builder.slt(next, across))
                    });
                }
            });
        });
    }

    /// Goes along the row while whole tiles fit and their guesses hold. Gives where it stopped.
    fn run_full_gangs(
        &self,
        function: Function,
        tile: Tile,
        [x, y, z]: [Value; 3],
        has_all_rows: Value,
    ) -> Value {
        let builder = self.wrapper.builder;
        let across = self.group.extent[self.wrapper.body.axes[0]];
        let last_start = builder.select(
            has_all_rows,
            builder.add_constant(across, -i64::from(tile.width)),
            x.ty().constant(-1),
        );
        let before = builder.block();
        let [stopped, advance, attempt, head] =
            ["stopped", "advance", "full_gang", "full_gangs"].map(|name| builder.new_block(name));
        builder.jump(head);
        builder.go_to(head);
        let at = builder.phi(x.ty());
        builder.branch(builder.slt(last_start, at), stopped, attempt);
        builder.go_to(attempt);
        builder.branch(self.call(function, [at, y, z], tile.width, None), advance, stopped).set_likely();
        builder.go_to(advance);
        at.add_incoming(x, before);
        at.add_incoming(builder.add_constant(at, tile.width.into()).set_no_signed_wrap(), advance);
        builder.jump(head);
        builder.go_to(stopped);
        at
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
            Input::Seat if has_barriers => {
                builder.add(x, builder.mul(across, builder.add(y, builder.mul(down, z))))
            }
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
