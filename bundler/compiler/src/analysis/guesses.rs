//! Picks the tests that the full-speed version of a region makes once, before it starts.
//!
//! Guards such as `x < n` and clamps at borders go the same way for nearly every gang. Taking that
//! for granted leaves code with no masks and no gathers. The few other gangs run the general version.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cfg::Cfg;
use super::rules::{Check, is_pure};
use super::shapes::{Among, Shapes};
use crate::item::{Input, Item};
use crate::llvm::{Op, Value};

#[derive(Default)]
pub struct Guesses {
    /// The instructions whose tests are made up front.
    pub assumed: FxHashSet<Value>,
    /// What to compute up front, in order: the operands of those tests, and the branch conditions
    /// that can be, so that rows may be compared on them.
    pub early: Vec<Value>,
}

impl Guesses {
    pub fn of(item: &Item, cfg: &Cfg, among: Among) -> Self {
        let (known_early, candidates) = candidates(item, cfg, among);
        let hopeful = Shapes::of(item, cfg, among, &candidates);
        let conditions: Vec<Value> =
            cfg.blocks.iter().filter_map(|block| block.terminator().condition()).collect();
        let addresses = cfg.instructions().filter_map(Value::address);
        let helpful =
            closure(addresses.chain(conditions.iter().copied()), |value| hopeful.of_value(value).is_some());
        let is_settled = |value: Value| hopeful.of_value(value).is_some_and(|shape| !shape.checked);
        let is_assumed =
            |&value: &Value| helpful.contains(&value) && is_settled(value) && hopeful.check(value).is_some();
        let assumed: FxHashSet<Value> = candidates.into_iter().filter(is_assumed).collect();
        let roots =
            assumed.iter().copied().chain(conditions.into_iter().filter(|&condition| is_settled(condition)));
        let needed = closure(roots, |value| known_early.contains(&value));
        Self {
            assumed,
            early: cfg.instructions().filter(|instruction| needed.contains(instruction)).collect(),
        }
    }
}

/// The instructions that can be computed before anything is written, and those of them whose tests should mostly pass.
fn candidates(item: &Item, cfg: &Cfg, among: Among) -> (FxHashSet<Value>, FxHashSet<Value>) {
    let plain = Shapes::of(item, cfg, among, &FxHashSet::default());
    let ranges_widely = |input| matches!(input, Input::GlobalId(_) | Input::GroupId(_) | Input::Kept(_));
    let mut is_wide: FxHashMap<Value, bool> =
        item.params().map(|(input, param)| (param, ranges_widely(input))).collect();
    let (mut early, mut candidates) = (FxHashSet::default(), FxHashSet::default());
    let only_reads = |&value: &Value| is_pure(value) || value.is_plain_load();
    let leading: FxHashSet<Value> = cfg.blocks[0].instructions().into_iter().take_while(only_reads).collect();
    let can_move_up = |&value: &Value| {
        is_pure(value)
            || value.is(Op::LLVMLoad)
                && plain.is_uniform(value)
                && (leading.contains(&value) || item.is_constant_field(value.operand(0)))
    };
    for instruction in cfg.instructions().filter(can_move_up) {
        let operands = instruction.operands().into_iter().filter(|operand| !operand.is_constant());
        let Some(operands) =
            operands.map(|operand| is_wide.get(&operand).copied()).collect::<Option<Vec<_>>>()
        else {
            continue;
        };
        let wide = operands.contains(&true);
        is_wide.insert(instruction, wide);
        early.insert(instruction);
        // A group is hardly wider than a gang, so a border within the group is in most gangs.
        let mostly_passes = match plain.check(instruction) {
            Some(Check::Agrees) if instruction.is_equality() => wide,
            Some(Check::Agrees) => wide || !item.uses_dimension(1),
            Some(Check::Unclamped { .. } | Check::Unsaturated | Check::Picks { .. }) => wide,
            other => other.is_some(),
        };
        if mostly_passes {
            candidates.insert(instruction);
        }
    }
    (early, candidates)
}

/// The instructions for which `follow` holds that `roots` are computed from through such instructions.
pub fn closure(roots: impl IntoIterator<Item = Value>, follow: impl Fn(Value) -> bool) -> FxHashSet<Value> {
    let (mut found, mut open) = (FxHashSet::default(), Vec::from_iter(roots));
    while let Some(value) = open.pop() {
        if value.is_instruction() && follow(value) && found.insert(value) {
            open.extend(value.operands());
        }
    }
    found
}
