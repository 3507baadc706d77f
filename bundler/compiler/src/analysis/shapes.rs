//! How each value differs between work-items that run together, and which branches split them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Cfg;
use super::frontier::Frontiers;
use super::lockstep::Lockstep;
use super::rules::{self, Affine, Check, Shape, UNIFORM};
use crate::item::{Input, Item};
use crate::llvm::{Op, Value};
use crate::passes::stragglers::asks_if_few;
use crate::passes::together::is_together;

/// The work-items that a shape speaks of.
#[derive(Clone, Copy)]
pub enum Among {
    Group,
    /// `width` neighbours along a dimension. Without `checks`, no shape rests on a test.
    Gang {
        axis: usize,
        width: u32,
        checks: bool,
    },
}

pub struct Shapes {
    shapes: FxHashMap<Value, Shape>,
    checks: FxHashMap<Value, Check>,
    splits: Vec<bool>,
    pub frontiers: Frontiers,
}

impl Shapes {
    /// The tests of the instructions in `assumed` count as passed.
    pub fn of(item: &Item, cfg: &Cfg, among: Among, assumed: &FxHashSet<Value>) -> Self {
        let seed = |input: Input| match (among, input) {
            (Among::Group, _) if input.is_per_item() => None,
            (Among::Gang { axis, .. }, Input::GlobalId(along) | Input::LocalId(along)) if along == axis => {
                Some(Affine::exact(1))
            }
            (_, Input::Seat | Input::Lane) => Some(Affine::exact(1)),
            _ => UNIFORM,
        };
        let splits = vec![false; cfg.blocks.len()];
        let mut shapes = Self {
            shapes: item.params().map(|(input, param)| (param, seed(input))).collect(),
            checks: FxHashMap::default(),
            frontiers: Frontiers::of(cfg, &splits),
            splits,
        };
        let instructions: Vec<Value> =
            cfg.instructions().filter(|instruction| !instruction.is_terminator()).collect();
        // Shapes start out hopeful and only get worse.
        loop {
            let mut changed = false;
            for &instruction in &instructions {
                changed |= shapes.update(instruction, cfg, among, assumed);
            }
            let splits = |block: &crate::llvm::Block| {
                block.terminator().condition().is_some_and(|test| !shapes.is_uniform(test))
            };
            let splits: Vec<bool> = cfg.blocks.iter().map(splits).collect();
            if splits != shapes.splits {
                shapes.frontiers = Frontiers::of(cfg, &splits);
                shapes.splits = splits;
            } else if !changed {
                return shapes;
            }
        }
    }

    fn update(&mut self, instruction: Value, cfg: &Cfg, among: Among, assumed: &FxHashSet<Value>) -> bool {
        let old = self.shapes.get(&instruction).copied();
        if old == Some(None) {
            return false;
        }
        let new = if instruction.is(Op::LLVMPHI) {
            self.merge(instruction, cfg)
        } else {
            self.derive(instruction, among, assumed)
        };
        let new = old.map_or(new, |old| rules::join(old, new));
        self.shapes.insert(instruction, new);
        old != Some(new)
    }

    fn merge(&self, phi: Value, cfg: &Cfg) -> Shape {
        let (block, incoming) = (cfg.position_of(phi), phi.incoming());
        if incoming.iter().any(|&(_, from)| self.frontiers.may_wait(block, cfg.position(from))) {
            return None;
        }
        let is_known =
            |value: &Value| !value.is_undefined() && (value.is_constant() || self.shapes.contains_key(value));
        incoming
            .into_iter()
            .map(|(value, _)| value)
            .filter(is_known)
            .map(|value| self.of_value(value))
            .reduce(rules::join)
            .unwrap_or(UNIFORM)
    }

    fn derive(&mut self, instruction: Value, among: Among, assumed: &FxHashSet<Value>) -> Shape {
        let (width, checks) = match among {
            // Work-items of a group run at different times, and may see different values.
            Among::Group if instruction.is_volatile() || instruction.is_atomic() => return None,
            Among::Group => (1, false),
            Among::Gang { width, checks, .. } => (width, checks),
        };
        if is_together(instruction) || asks_if_few(instruction) {
            return UNIFORM;
        }
        if let (Among::Gang { .. }, Some(call)) = (among, Lockstep::of(instruction)) {
            return UNIFORM.filter(|_| call.is_uniform(instruction, |operand| self.is_uniform(operand)));
        }
        let layout = instruction.block().function().layout();
        let (mut shape, check) =
            rules::derive(instruction, width, layout, &|operand| self.of_value(operand))?;
        match check {
            Some(_) if !checks => return None,
            Some(check) => self.checks.insert(instruction, check),
            None => self.checks.remove(&instruction),
        };
        if assumed.contains(&instruction) {
            shape.checked = instruction
                .operands()
                .into_iter()
                .any(|operand| self.of_value(operand).is_some_and(|shape| shape.checked));
        }
        Some(shape)
    }

    pub fn of_value(&self, value: Value) -> Shape {
        if value.is_constant() { UNIFORM } else { self.shapes[&value] }
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        self.of_value(value) == UNIFORM
    }

    /// The test that the instruction's own shape rests on.
    pub fn check(&self, instruction: Value) -> Option<Check> {
        self.of_value(instruction).and(self.checks.get(&instruction).copied())
    }

    /// Whether a block's branch may send work-items both ways.
    pub fn splits(&self, block: usize) -> bool {
        self.splits[block]
    }
}
