//! Reads the code of one work-item and writes that of a gang.
//!
//! A value that is the same in all lanes stays scalar. Any other becomes a vector with each lane's
//! elements together, so a `float4` is four times as long as a `float`.

mod atomics;
mod checks;
mod control;
mod division;
mod loads;
mod patterns;
mod places;
mod scattered;
mod serial;
mod stores;
mod sub_groups;
mod transpose;
mod values;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::analysis::cfg::Cfg;
use crate::analysis::guesses::Guesses;
use crate::analysis::lockstep::Lockstep;
use crate::analysis::shapes::{Among, Shapes};
use crate::idioms::{in_whole_bytes, inlined_sibling, ramp};
use crate::item::Item;
use crate::llvm::{Block, Builder, Function, Op, Type, Value};
use crate::passes::byte_dots::is_byte_dot;
use crate::passes::stragglers::{FEW_IS_ONE_IN, asks_if_few};
use crate::passes::together::is_together;
use crate::{Isa, Remark};

/// One version of a region.
pub struct Version<'a> {
    pub axis: usize,
    pub width: u32,
    /// With guesses, the function runs a full gang and returns true, or does nothing and returns
    /// false. Without, it takes the number of work-items as a last parameter, and always runs them.
    pub guesses: Option<&'a Guesses>,
    pub checks: bool,
    /// The arguments whose stores may bypass the caches.
    pub streamed: &'a [Value],
}

pub struct Gang {
    pub function: Function,
    pub remarks: BTreeSet<Remark>,
}

/// What stands for one value of the scalar code. Its shape says which parts there are.
#[derive(Clone, Copy, Default)]
struct Lanes {
    /// Lane 0's value, if it is affine.
    base: Option<Value>,
    /// All lanes, unless it is uniform.
    vector: Option<Value>,
    /// Whether a checked shape holds.
    valid: Option<Value>,
}

struct Widener<'a> {
    item: &'a Item,
    cfg: &'a Cfg,
    shapes: Shapes,
    version: &'a Version<'a>,
    isa: Isa,
    builder: Builder,
    lanes: FxHashMap<Value, Lanes>,
    is_cold: Vec<bool>,
    /// The new block for each of the scalar code's.
    starts: Vec<Block>,
    /// For each block that may run without the whole gang, a slot with the work-items that wait there.
    waiting: Vec<Option<Value>>,
    /// The slots through which predecessors hand each phi its value.
    phi_slots: FxHashMap<Value, Lanes>,
    /// The lanes that hold a work-item; `None` for all.
    gang_mask: Option<Value>,
    /// The block being widened, and the lanes that run it.
    block: usize,
    mask: Option<Value>,
    remarks: BTreeSet<Remark>,
}

/// Whether every value of the item has a vector form.
pub fn can_widen(item: &Item) -> Result<(), String> {
    let is_odd = |value: &Value| {
        let ty = value.ty();
        let is_flat_result =
            ty.is_struct() && matches!(value.op(), Some(Op::LLVMCall | Op::LLVMAtomicCmpXchg));
        ty.is_aggregate() && !is_flat_result
            || value.is(Op::LLVMStore) && value.accessed_type().is_aggregate()
    };
    match item.function.instructions().into_iter().find(is_odd) {
        Some(value) => {
            Err(format!("it holds a whole struct or array in a register{}", crate::place_of(value)))
        }
        None => Ok(()),
    }
}

/// Whether an instruction that is neither atomic nor a branch does without a loop over the lanes.
pub fn has_vector_form(instruction: Value) -> bool {
    match instruction.op() {
        Some(Op::LLVMCall) if is_byte_dot(instruction) => true,
        Some(Op::LLVMCall) => {
            instruction.intrinsic().is_some_and(|name| name == "prefetch" || values::is_elementwise(&name))
        }
        Some(Op::LLVMExtractElement) => instruction.operand(1).as_int().is_some(),
        Some(Op::LLVMInsertElement) => instruction
            .operand(2)
            .as_int()
            .is_some_and(|lane| (0..instruction.ty().lanes().into()).contains(&lane)),
        Some(Op::LLVMLoad | Op::LLVMStore) => {
            in_whole_bytes(instruction.accessed_type()) == instruction.accessed_type()
        }
        Some(Op::LLVMGetElementPtr) => !instruction.ty().is_vector(),
        _ => !instruction.ty().is_aggregate(),
    }
}

pub fn widen(item: &Item, cfg: &Cfg, version: &Version, isa: Isa) -> Gang {
    let none = Guesses::default();
    let guesses = version.guesses.unwrap_or(&none);
    let among = Among::Gang { axis: version.axis, width: version.width, checks: version.checks };
    let is_full = version.guesses.is_some();
    let types: Vec<Type> =
        item.function.param_types().into_iter().chain((!is_full).then(|| Type::int(32))).collect();
    let function =
        inlined_sibling(item.function, "gang", if is_full { Type::bool() } else { Type::void() }, &types);
    function.copy_param_attributes(item.function);
    let builder = Builder::at_end(function.add_block("entry"));
    let gang_mask = (!is_full).then(|| {
        let count = builder.repeat(function.param(types.len() - 1), version.width);
        builder.slt(ramp(Type::int(32), version.width, 1), count)
    });
    let mut widener = Widener {
        item,
        cfg,
        shapes: Shapes::of(item, cfg, among, &guesses.assumed),
        version,
        isa,
        lanes: FxHashMap::default(),
        starts: cfg.blocks.iter().map(|_| function.add_block("")).collect(),
        is_cold: cfg.cold_blocks(),
        waiting: Vec::new(),
        phi_slots: FxHashMap::default(),
        gang_mask,
        block: 0,
        mask: None,
        remarks: BTreeSet::new(),
        builder,
    };
    for (old, new) in item.function.params().into_iter().zip(function.params()) {
        widener.define_affine(old, new);
    }
    widener.enter(guesses);
    (0..cfg.blocks.len()).for_each(|block| widener.widen_block(block));
    Gang { function, remarks: widener.remarks }
}

impl Widener<'_> {
    fn width(&self) -> u32 {
        self.version.width
    }

    /// The type that holds a value for every lane.
    fn wide(&self, ty: Type) -> Type {
        if ty.is_struct() {
            return Type::structure(
                &ty.fields().into_iter().map(|field| self.wide(field)).collect::<Vec<_>>(),
            );
        }
        ty.scalar().vector(ty.lanes() * self.width())
    }

    fn lanes_of(&self, value: Value) -> Lanes {
        if value.is_constant() { Lanes { base: Some(value), ..Lanes::default() } } else { self.lanes[&value] }
    }

    /// Lane 0 of an affine value, which for a uniform one is all there is.
    fn base(&self, value: Value) -> Value {
        self.lanes_of(value).base.unwrap_or_else(|| panic!("{value} is not affine"))
    }

    fn vector(&self, value: Value) -> Value {
        self.lanes_of(value).vector.unwrap_or_else(|| self.builder.repeat(self.base(value), self.width()))
    }

    fn valid(&self, value: Value) -> Value {
        self.lanes_of(value).valid.unwrap_or_else(|| Type::bool().constant(1))
    }

    /// Records a value whose shape is exact, so that its base says it all.
    fn define_affine(&mut self, value: Value, base: Value) {
        let stride = self.shapes.of_value(value).expect("the value is affine").stride;
        let builder = &self.builder;
        let vector = (stride != 0).then(|| {
            if base.ty().is_pointer() {
                builder.offset(base, ramp(builder.layout().usize(), self.width(), stride))
            } else {
                builder.add(builder.repeat(base, self.width()), ramp(base.ty(), self.width(), stride))
            }
        });
        self.lanes.insert(value, Lanes { base: Some(base), vector, valid: None });
    }

    fn mask_or_all(&self) -> Value {
        self.mask.unwrap_or_else(|| Type::bool().vector(self.width()).constant(1))
    }

    /// Whether lane 0 is sure to run the current block.
    fn is_convergent(&self) -> bool {
        self.shapes.frontiers.is_convergent(self.block)
    }

    /// The general version runs just where the tests of shapes have failed.
    fn may_often_fail(&self, pointer: Value) -> bool {
        self.version.guesses.is_none() && self.shapes.of_value(pointer).is_some_and(|shape| shape.checked)
    }

    fn remark(&mut self, instruction: Value, text: &str) {
        if !self.is_cold[self.block] {
            self.remarks.insert(Remark { place: instruction.place(), text: text.to_owned() });
        }
    }

    fn widen_instruction(&mut self, instruction: Value) {
        if instruction.is(Op::LLVMStore) && !instruction.is_atomic() {
            return self.store(instruction);
        }
        if let Some(call) = Lockstep::of(instruction) {
            return self.in_lockstep(call, instruction);
        }
        if is_together(instruction) {
            return self.define_affine(instruction, self.is_true_for_all(instruction.operand(0)));
        }
        if asks_if_few(instruction) {
            let (builder, bits) = (&self.builder, self.builder.mask_bits(self.mask_or_all()));
            let most = bits.ty().constant((self.width() / FEW_IS_ONE_IN).into());
            return self.define_affine(
                instruction,
                builder.ule(builder.intrinsic("ctpop", &[bits.ty()], &[bits]), most),
            );
        }
        if instruction.intrinsic().as_deref() == Some("prefetch") {
            return self.prefetch(instruction);
        }
        let shape = self.shapes.of_value(instruction);
        if let Some(shape) = shape.filter(|shape| shape.is_exact()) {
            let early = self.lanes.get(&instruction).and_then(|lanes| lanes.base);
            let base = early.unwrap_or_else(|| self.base_of_result(instruction, shape.stride));
            return self.define_affine(instruction, base);
        }
        let vector = match instruction.op() {
            Some(Op::LLVMLoad) if !instruction.is_atomic() => self.load(instruction),
            Some(Op::LLVMAtomicRMW) => self.atomic(instruction),
            _ => self.compute(instruction),
        };
        let vector = vector.or_else(|| self.one_lane_at_a_time(instruction));
        let base = shape.map(|shape| self.base_of_result(instruction, shape.stride));
        let valid = shape.filter(|shape| shape.checked).map(|_| self.validity(instruction));
        self.lanes.insert(instruction, Lanes { base, vector, valid });
    }
}
