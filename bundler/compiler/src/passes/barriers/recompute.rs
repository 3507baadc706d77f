//! Computes ids, indices and addresses again after a barrier instead of storing them.
//!
//! That saves the memory, and above all keeps their shapes: a stored address is a gather.

use rustc_hash::FxHashMap;

use super::Barrier;
use super::crossing::Liveness;
use crate::analysis::cfg::Cfg;
use crate::analysis::rules::is_pure;
use crate::analysis::shapes::Shapes;
use crate::idioms::{point_of_use, uses};
use crate::llvm::{Builder, Op, Value};

const MAX_INSTRUCTIONS: usize = 24;

pub fn recompute_cheap_values(cfg: &Cfg, shapes: &Shapes, barriers: &[Barrier]) {
    let liveness = Liveness::new(cfg, barriers);
    let recipes = Recipe::for_all(cfg, shapes);
    let is_chosen =
        |value: &Value| recipes.contains_key(value) && !liveness.barriers_alive_at(*value).is_empty();
    let chosen: Vec<Value> = cfg.instructions().filter(is_chosen).collect();
    for &value in &chosen {
        let mut readers = uses(value);
        readers.retain(|&(user, operand)| point_of_use(user, operand).block() != value.block());
        let mut copies = FxHashMap::default();
        for (user, operand) in readers {
            let point = point_of_use(user, operand);
            let copy =
                *copies.entry(point).or_insert_with(|| recipes[&value].follow(&Builder::before(point)));
            user.set_operand(operand, copy);
        }
    }
    for unused in cfg.instructions().collect::<Vec<_>>().into_iter().rev() {
        if is_pure(unused) && !unused.is_used() {
            unused.erase();
        }
    }
}

/// The instructions, in order and each with its operands, that make a value from parameters and
/// from values that the group keeps.
#[derive(Clone, Default)]
struct Recipe(Vec<(Value, Vec<Value>)>);

impl Recipe {
    fn for_all(cfg: &Cfg, shapes: &Shapes) -> FxHashMap<Value, Recipe> {
        let mut recipes: FxHashMap<Value, Recipe> = FxHashMap::default();
        // A field is kept as it is, so that no struct crosses.
        let is_index = |value: &Value| {
            is_pure(*value)
                && !value.is(Op::LLVMExtractValue)
                && (value.ty().is_int() || value.ty().is_pointer())
        };
        'values: for value in cfg.instructions().filter(is_index) {
            let mut recipe = Recipe::default();
            for operand in value.operands().into_iter().filter(|operand| operand.is_instruction()) {
                match recipes.get(&operand) {
                    Some(part) => {
                        let new: Vec<_> =
                            part.0.iter().filter(|step| !recipe.0.contains(step)).cloned().collect();
                        recipe.0.extend(new);
                    }
                    None if shapes.is_uniform(operand) => {}
                    None => continue 'values,
                }
            }
            recipe.0.push((value, value.operands()));
            if recipe.0.len() <= MAX_INSTRUCTIONS {
                recipes.insert(value, recipe);
            }
        }
        recipes
    }

    fn follow(&self, builder: &Builder) -> Value {
        let mut made: Vec<(Value, Value)> = Vec::new();
        for (original, operands) in &self.0 {
            let current = |operand: &Value| {
                made.iter().find(|(old, _)| old == operand).map_or(*operand, |&(_, new)| new)
            };
            let copy = builder.copy(*original, &operands.iter().map(current).collect::<Vec<_>>());
            made.push((*original, copy));
        }
        made.last().expect("a recipe ends in its value").1
    }
}
