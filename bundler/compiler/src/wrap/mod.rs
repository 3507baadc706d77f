//! The loops around a work-item's code: over groups, regions, rows and gangs.

mod sweep;

use std::mem::offset_of;

use clbake_format::abi::{Context, Geometry, STATUS_OK, SUB_GROUP_SIZE, launch};

use self::sweep::Sweep;
use crate::analysis::strides::Strides;
use crate::item::{Input, Item, NARROW_ID_LIMIT, by_value_align, image_descriptor_bytes};
use crate::llvm::{Builder, Function, Place, Type, Value};
use crate::passes::counters::Counters;
use crate::plan::{Axes, Tile};
use crate::program::Globals;
use crate::{ArgKind, Signature, space};

/// The functions that run one region for part of a row, from the fastest to the most general.
#[derive(Clone, Copy)]
pub struct Gangs {
    /// Runs a whole tile, or declines to.
    pub full: Option<(Function, Tile)>,
    /// Runs `lanes` work-items, or declines to. It is there for groups narrower than a tile.
    pub narrow: Option<Function>,
    /// Runs up to `lanes` work-items.
    pub general: Function,
    pub lanes: u32,
    /// Says whether the row may end before a work-item.
    pub is_spent: Option<Function>,
    /// Whether a row is likely to be just one full gang, and that is worth another copy of it.
    pub has_short_rows: bool,
}

/// One version of a kernel.
pub struct Body {
    /// A region with no gangs runs one work-item at a time.
    pub regions: Vec<(Item, Option<Gangs>)>,
    /// The types of the values that a group keeps across barriers.
    pub kept: Vec<Type>,
    pub axes: Axes,
    pub streams: bool,
    pub counters: Option<Counters>,
    pub needs_disjoint_buffers: bool,
    pub order: Order,
    /// What it takes some arguments to be.
    pub strides: Strides,
    /// Launches with shorter rows are better off with the next version.
    pub shortest_row: u32,
}

/// How gangs go through a work-group.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Rows,
    /// Along rows, which must then be whole sub-groups, or be the only one.
    SubGroupsInRows,
    /// By linear id, whatever the group's shape.
    Linear,
}

/// What [`Input::SeatCount`] may exceed a group's size by.
pub const SPARE_SEATS: u32 = 2 * crate::plan::MAX_WIDTH;

const REGIONS_IN_A_CHAIN: usize = 16;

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
    globals: Option<&Globals>,
    fallback: Option<Function>,
) {
    let builder = Builder::at_end(function.add_block("entry"));
    let [args, geometry, first_group, end_group, scratch, context] =
        std::array::from_fn(|index| function.param(index));
    let launch = Launch::read(&builder, geometry);
    let finish = builder.new_block("finish");
    let variables = globals.map(|globals| {
        let variables = builder.word(context, offset_of!(Context, variables));
        let variables = builder.load(Type::pointer(space::GLOBAL), variables);
        let [run, initialise] = ["run", "initialise"].map(|name| builder.new_block(name));
        builder.branch(builder.not(launch.has(&builder, launch::INITIALISE)), run, initialise).set_likely();
        builder.go_to(initialise);
        builder.call(globals.initialiser, &[variables]);
        builder.jump(finish);
        builder.go_to(run);
        variables
    });
    if let Some(fallback) = fallback {
        let is_as_taken = |&index: &usize| {
            let (ty, offset) = (kernel.param_types()[index], signature.args[index].offset);
            builder.eq(
                builder.load(ty, builder.offset_by(args, offset.into())).set_align(1),
                ty.constant(body.strides.value),
            )
        };
        let is_usual =
            builder.all_of(body.strides.args.iter().map(is_as_taken).chain([launch.suits(&builder, body)]));
        let [unusual, usual] = ["unusual", "usual"].map(|name| builder.new_block(name));
        builder.branch(is_usual, usual, unusual).set_likely();
        builder.go_to(unusual);
        builder.ret(Some(builder.call(fallback, &function.params())));
        builder.go_to(usual);
    }
    let start = builder.new_block("groups");
    builder.branch(builder.ult(first_group, end_group), start, finish);
    builder.go_to(start);
    let shadowed_bytes = body.counters.map_or(Type::int(32).zero(), |counters| {
        let work_items = launch
            .local_size
            .into_iter()
            .fold(builder.sub(end_group, first_group), |all, size| builder.mul(all, size));
        counters.begin(&builder, scratch, launch.has(&builder, launch::DISJOINT_BUFFERS), work_items)
    });
    let wrapper = Wrapper {
        shadowed_bytes,
        variables: variables.unwrap_or(Type::pointer(space::GLOBAL).zero()),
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
    if let Some(counters) = body.counters {
        counters.finish(&builder, scratch, shadowed_bytes, wrapper.args[counters.arg]);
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

    fn suits(&self, builder: &Builder, body: &Body) -> Value {
        let limit = builder.layout().usize().constant(NARROW_ID_LIMIT);
        let fits = |d: usize| {
            builder.and(
                builder.ult(self.offset[d], limit),
                builder.ult(self.size[d], builder.sub(limit, self.offset[d])),
            )
        };
        let has_whole_sub_groups = || {
            let has_one_row =
                builder.eq(builder.or(self.local_size[1], self.local_size[2]), limit.ty().constant(1));
            let spare = builder
                .and_constant(builder.or(self.local_size[0], self.size[0]), i64::from(SUB_GROUP_SIZE) - 1);
            builder.or(has_one_row, builder.is_zero(spare))
        };
        let conditions = (0..3).map(fits).chain([builder.not(self.has(builder, launch::UNBOUNDED))]);
        let has_long_rows = || {
            let row = builder.min_unsigned(self.local_size[body.axes[0]], self.size[body.axes[0]]);
            builder.ule(row.ty().constant(body.shortest_row.into()), row)
        };
        builder.all_of(
            conditions
                .chain((body.shortest_row > 1).then(has_long_rows))
                .chain(body.needs_disjoint_buffers.then(|| self.has(builder, launch::DISJOINT_BUFFERS)))
                .chain((body.order == Order::SubGroupsInRows).then(has_whole_sub_groups)),
        )
    }

    fn has(&self, builder: &Builder, flag: usize) -> Value {
        builder.not(builder.is_zero(builder.and_constant(self.flags, flag as i64)))
    }
}

pub fn read_args(
    builder: &Builder,
    block: Value,
    scratch: Value,
    kernel: Function,
    signature: &Signature,
) -> Vec<Value> {
    let read = |(index, (arg, ty)): (usize, (&crate::Arg, Type))| {
        let address = builder.offset_by(block, arg.offset.into());
        if let Some(held) = kernel.by_value_type(index) {
            let copy = builder.slot(held).set_align(by_value_align(builder.layout(), held));
            builder.copy_memory(copy, address, arg.bytes.into());
            return copy;
        }
        if arg.kind == ArgKind::Image {
            // In a copy, the descriptor's fields become values that no store can change.
            let bytes = image_descriptor_bytes(builder.layout());
            let copy = builder.slot(Type::int(8).array(bytes)).set_align(8);
            builder
                .copy_memory(copy, builder.load(Type::pointer(0), address).set_align(1), bytes)
                .set_argument_align(0, 4)
                .set_argument_align(1, 4);
            return builder.in_space(copy, ty.address_space());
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
    shadowed_bytes: Value,
    variables: Value,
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
            let mut extent: [Value; 3] = narrow(&|d| {
                builder.min_unsigned(launch.local_size[d], builder.sub(launch.size[d], start[d]))
            });
            if self.body.order == Order::Linear {
                let one = id_type.constant(1);
                extent = [builder.mul(extent[0], builder.mul(extent[1], extent[2])), one, one];
            }
            self.run_regions(&Group {
                id: narrow(&|d| id[d]),
                first_global_id: narrow(&|d| builder.add(start[d], launch.offset[d])),
                extent,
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
        for (index, (region, runner)) in self.body.regions.iter().enumerate() {
            builder.go_to(starts[index]);
            if (index + 1) % REGIONS_IN_A_CHAIN == 0 {
                break_chain(builder);
            }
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

/// To count a loop's turns, LLVM goes back through every loop before it, up to where two ways meet.
/// This adds such a place, which it cannot take out.
fn break_chain(builder: &Builder) {
    let (flag, unset) = (builder.slot(Type::int(32)), Type::int(32).zero());
    builder.store(unset, flag);
    let is_unset = builder.is_zero(builder.get(flag).make_volatile());
    builder.if_then(is_unset, || _ = builder.store(unset, flag).make_volatile());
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
