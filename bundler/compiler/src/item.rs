//! The code of one work-item, as a function of everything that it can ask for.

use std::mem::offset_of;

use clbake_format::abi::{Context, Image, SUB_GROUP_SIZE};

use crate::analysis::rules::is_repeatable;
use crate::idioms::{inlined_sibling, uses};
use crate::llvm::{Builder, Function, Layout, Machine, Op, Place, Type, Value};
use crate::{ArgKind, Signature, checked, space};

/// Launches whose ids all stay below this get the vectorised code, which holds ids in 32 bits.
pub const NARROW_ID_LIMIT: i64 = (1 << 31) - (1 << 16);

/// The part of an [`Image`] that holds fields.
pub fn image_descriptor_bytes(layout: Layout) -> u64 {
    let words = offset_of!(Image, width) / size_of::<usize>();
    let rest = offset_of!(Image, pixel_bytes) + size_of::<u32>() - offset_of!(Image, width);
    words as u64 * layout.size(layout.usize()) + rest as u64
}

/// What a parameter of an [`Item`] stands for. The numbers are dimensions, where not said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A kernel argument, by position.
    Arg(usize),
    GlobalId(usize),
    LocalId(usize),
    GroupId(usize),
    GlobalSize(usize),
    LocalSize(usize),
    NumGroups(usize),
    GlobalOffset(usize),
    WorkDim,
    SubGroup,
    /// The work-item's place in its sub-group.
    Lane,
    /// The program's `global` variables.
    Variables,
    /// How many bytes before a pointer argument its object may start.
    Below,
    Scratch,
    /// Scratch again, in the local address space.
    LocalMemory,
    Context,
    /// Whether outputs should bypass the caches.
    Streaming,
    /// How much of the buffer of counters has a shadow in scratch.
    ShadowedBytes,
    /// The work-item's place among those alive at once: its group if there are barriers, else its gang.
    Seat,
    SeatsPerRow,
    /// At least the number of seats.
    SeatCount,
    /// A value that the group keeps across barriers, by slot.
    Kept(usize),
    /// Where to put that value for the next region.
    KeptSlot(usize),
    /// Where to put the number of the next region.
    NextRegion,
}

type InDimension = fn(usize) -> Input;

impl Input {
    /// The primitives of kernel-lib that take a dimension.
    const QUERIES: [(&str, InDimension); 7] = [
        ("__clbake_global_id", Input::GlobalId),
        ("__clbake_local_id", Input::LocalId),
        ("__clbake_group_id", Input::GroupId),
        ("__clbake_global_size", Input::GlobalSize),
        ("__clbake_local_size", Input::LocalSize),
        ("__clbake_num_groups", Input::NumGroups),
        ("__clbake_global_offset", Input::GlobalOffset),
    ];

    pub fn tells_groups_apart(self) -> bool {
        matches!(self, Self::LocalId(_) | Self::GroupId(_) | Self::LocalSize(_) | Self::NumGroups(_))
    }

    /// Whether it differs between work-items of one group.
    pub fn is_per_item(self) -> bool {
        matches!(self, Self::GlobalId(_) | Self::LocalId(_) | Self::Seat | Self::SubGroup | Self::Lane)
    }
}

/// A function with no result whose parameters are [`Input`]s.
#[derive(Clone)]
pub struct Item {
    pub function: Function,
    pub inputs: Vec<Input>,
}

impl Item {
    /// Copies a kernel. With `narrow_ids`, its ids and sizes are 32-bit and below [`NARROW_ID_LIMIT`].
    pub fn from_kernel(kernel: Function, signature: &Signature, narrow_ids: bool, machine: &Machine) -> Self {
        let usize = kernel.layout().usize();
        let id = if narrow_ids { Type::int(32) } else { usize };
        let args = kernel.param_types().into_iter().enumerate().map(|(index, ty)| (Input::Arg(index), ty));
        let queries = Input::QUERIES.iter().flat_map(|&(_, input)| (0..3).map(input)).chain([Input::WorkDim]);
        let others = [
            (Input::SubGroup, Type::int(32)),
            (Input::Lane, Type::int(32)),
            (Input::Variables, Type::pointer(space::GLOBAL)),
            (Input::Below, Type::int(32)),
            (Input::Scratch, Type::pointer(0)),
            (Input::LocalMemory, Type::pointer(space::LOCAL)),
            (Input::Context, Type::pointer(0)),
            (Input::Streaming, Type::bool()),
            (Input::ShadowedBytes, Type::int(32)),
            (Input::Seat, usize),
            (Input::SeatsPerRow, usize),
            (Input::SeatCount, usize),
        ];
        let (inputs, types): (Vec<_>, Vec<_>) =
            args.chain(queries.map(|input| (input, id))).chain(others).unzip();
        let item = Self { function: inlined_sibling(kernel, "item", Type::void(), &types), inputs };
        for (index, input) in item.inputs.iter().enumerate() {
            item.function.add_attribute(Place::Param(index), "noundef");
            match input {
                Input::Arg(_) if signature.args[index].kind == ArgKind::Image => {
                    item.mark_constant(index, image_descriptor_bytes(kernel.layout()))
                }
                Input::Arg(_) | Input::Below => {}
                Input::Lane => item.function.set_range(index, 0, SUB_GROUP_SIZE.into()),
                _ if narrow_ids && types[index] == id => {
                    item.function.set_range(index, 0, NARROW_ID_LIMIT as u64)
                }
                _ => {}
            }
        }
        item.copy_body(kernel);
        machine.run(item.function, "sroa,early-cse,simplifycfg");
        item.answer_queries();
        item
    }

    /// For a pointer to so many bytes that never change.
    fn mark_constant(&self, param: usize, bytes: u64) {
        self.function.add_attribute(Place::Param(param), "noalias");
        self.function.add_attribute(Place::Param(param), "readonly");
        self.function.set_dereferenceable(param, bytes);
    }

    /// Whether an address is a fixed place in a struct passed by value or in an image's descriptor.
    pub fn is_constant_field(&self, address: Value) -> bool {
        if address.is(Op::LLVMGetElementPtr) {
            return address.operands()[1..].iter().all(|index| index.is_constant())
                && self.is_constant_field(address.operand(0));
        }
        self.input_of(address).is_some_and(|input| {
            self.function.has_attribute(Place::Param(self.position(input)), "dereferenceable")
        })
    }

    fn copy_body(&self, kernel: Function) {
        let builder = Builder::at_end(self.function.add_block(""));
        let mut map = rustc_hash::FxHashMap::default();
        for (index, (param, mut stand_in)) in
            kernel.params().into_iter().zip(self.function.params()).enumerate()
        {
            if let Some(ty) = kernel.by_value_type(index) {
                // Each work-item may change its own copy. LLVM drops the copy where none does.
                self.mark_constant(index, kernel.layout().size(ty));
                let (shared, align) = (stand_in, by_value_align(kernel.layout(), ty));
                self.function.set_param_align(index, align);
                stand_in = builder.slot(ty).set_align(align);
                builder
                    .copy_memory(stand_in, shared, kernel.layout().size(ty))
                    .set_argument_align(0, align)
                    .set_argument_align(1, align);
            }
            map.insert(param, stand_in);
        }
        crate::idioms::copy_blocks(&kernel.blocks(), self.function, &mut map);
        let start = map[&kernel.entry().as_value()].as_block().expect("a block's copy is a block");
        builder.jump(start);
        let top = Builder::at_start(self.function.entry());
        start
            .instructions()
            .into_iter()
            .filter(|local| local.is(Op::LLVMAlloca))
            .for_each(|local| top.take(local));
    }

    fn answer_queries(&self) {
        for call in self.function.instructions() {
            let Some(name) = call.callee().map(Function::name) else { continue };
            if name == checked::ARGUMENT_WORD {
                let builder = Builder::before(call);
                let block = builder.word(self.param(Input::Context), offset_of!(Context, args));
                let word = builder.offset(builder.load(Type::pointer(0), block), call.operand(0));
                call.replace_and_erase(builder.load(call.ty(), word).set_align(1));
                continue;
            }
            let input = match Input::QUERIES.iter().find(|(query, _)| *query == name) {
                Some((_, input)) => {
                    call.operand(0).as_int().filter(|dim| (0..3).contains(dim)).map(|dim| input(dim as usize))
                }
                None => match name.as_str() {
                    "__clbake_work_dim" => Some(Input::WorkDim),
                    "__clbake_sub_group_id" => Some(Input::SubGroup),
                    "__clbake_lane" => Some(Input::Lane),
                    _ => None,
                },
            };
            if let Some(input) = input {
                let answer = Builder::before(call).resize(self.param(input), call.ty());
                call.replace_and_erase(answer);
            }
        }
    }

    /// For a kernel that only launches with this local size. Its ids must be narrow.
    pub fn fix_local_size(&self, dimension: usize, size: u32) {
        let (id, local_size) =
            (self.param(Input::LocalId(dimension)), self.param(Input::LocalSize(dimension)));
        local_size.replace_uses(local_size.ty().constant(size.into()));
        self.function.set_range(self.position(Input::LocalId(dimension)), 0, size.into());
        if size == 1 {
            id.replace_uses(id.ty().zero());
        }
    }

    /// Makes the item work its ids out from its linear one, which it is then given as its first local id.
    pub fn take_linear_id(&self) {
        let readers =
            [0, 1, 2].map(|d| [Input::LocalId(d), Input::GlobalId(d)].map(|id| uses(self.param(id))));
        let builder = Builder::at_start(self.function.entry());
        let mut rest = self.param(Input::LocalId(0));
        for (d, readers) in readers.into_iter().enumerate() {
            let start = builder.mul(self.param(Input::GroupId(d)), self.param(Input::LocalSize(d)));
            let left = builder.sub(self.param(Input::GlobalSize(d)), start);
            let short = |id| builder.resize(id, Type::int(32));
            let extent = builder.min_unsigned(self.param(Input::LocalSize(d)), left);
            let (above, local) = builder.divide_natively(short(rest), short(extent));
            let local = builder.resize(local, start.ty());
            let global = builder.add(builder.add(start, self.param(Input::GlobalOffset(d))), local);
            for (readers, id) in readers.iter().zip([local, global]) {
                readers.iter().for_each(|&(reader, operand)| reader.set_operand(operand, id));
            }
            rest = above;
        }
    }

    /// An empty item with further inputs.
    pub fn extended(&self, name: &str, more: &[(Input, Type)]) -> Self {
        let known = self.inputs.iter().copied().zip(self.function.param_types());
        let (inputs, types): (Vec<_>, Vec<_>) = known.chain(more.iter().copied()).unzip();
        let function = inlined_sibling(self.function, name, Type::void(), &types);
        function.copy_param_attributes(self.function);
        Self { function, inputs }
    }

    pub fn position(&self, input: Input) -> usize {
        self.inputs.iter().position(|&known| known == input).unwrap_or_else(|| panic!("no input {input:?}"))
    }

    pub fn param(&self, input: Input) -> Value {
        self.function.param(self.position(input))
    }

    pub fn params(&self) -> impl Iterator<Item = (Input, Value)> {
        self.inputs.iter().copied().zip(self.function.params())
    }

    pub fn input_of(&self, value: Value) -> Option<Input> {
        value.is_param().then(|| self.params().find(|&(_, param)| param == value))?.map(|(input, _)| input)
    }

    pub fn uses(&self, input: Input) -> bool {
        self.param(input).is_used()
    }

    /// Whether it is a region for which one work-item does all that the whole group would.
    pub fn runs_once(&self) -> bool {
        let does_for_all = |step: Value| is_repeatable(step) && !step.is_volatile() && !step.is_atomic();
        self.inputs.contains(&Input::NextRegion)
            && !self.params().any(|(input, param)| input.is_per_item() && param.is_used())
            && self.function.instructions().into_iter().all(does_for_all)
    }

    pub fn uses_dimension(&self, dimension: usize) -> bool {
        self.uses(Input::GlobalId(dimension)) || self.uses(Input::LocalId(dimension))
    }
}

/// LLVM aligns a work-item's copy of a struct to 8 at least, and drops it only if the original is as aligned.
pub fn by_value_align(layout: Layout, ty: Type) -> u32 {
    layout.align(ty).max(8)
}
