//! Runs several rows of a range at once, so that they share what does not depend on the row.
//!
//! In a matrix product, each vector loaded from the right-hand matrix then serves every row, and
//! the rows' sums are independent chains.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::reachable;
use crate::item::{Input, Item};
use crate::llvm::{Builder, Function, Value};

/// The values computed from `sources`, and the instructions that use them.
pub fn dependents(sources: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
    let (mut found, mut open) = (FxHashSet::default(), Vec::from_iter(sources));
    while let Some(value) = open.pop() {
        if found.insert(value) {
            open.extend(value.users());
        }
    }
    found
}

/// Rewrites a full-speed gang function to do `rows` rows along `axis`.
///
/// The entry block ends in the test for whether to run at all. Any other branch that depends on the
/// row must have its condition in that block, and the rows must then agree on it.
pub fn jam_rows(function: Function, region: &Item, axis: usize, rows: u32) {
    let param = |input| function.param(region.position(input));
    let one = param(Input::GlobalId(axis)).ty().constant(1);
    let steps =
        [(Input::GlobalId(axis), one), (Input::LocalId(axis), one), (Input::Seat, param(Input::SeatsPerRow))]
            .map(|(input, step)| (param(input), step));
    let per_row = dependents(steps.iter().map(|&(param, _)| param));
    let blocks = reachable(function.entry(), |_| false);
    let originals: Vec<Value> = blocks
        .iter()
        .flat_map(|block| block.instructions())
        .filter(|value| per_row.contains(value))
        .collect();
    let top = Builder::at_start(function.entry());
    let shifted = |row: u32| {
        let shift = |&(param, step): &(Value, Value)| {
            (param, top.add(param, top.mul(step, step.ty().constant(row.into()))).set_no_signed_wrap())
        };
        steps.iter().map(shift).collect::<FxHashMap<_, _>>()
    };
    let mut maps: Vec<_> = (1..rows).map(shifted).collect();
    for &original in originals.iter().filter(|original| !original.is_terminator()) {
        let builder = Builder::before(original.next().expect("a block ends in a terminator"));
        for map in &mut maps {
            map.insert(original, builder.copy(original, &[]));
        }
    }
    for map in &maps {
        for original in originals.iter().filter(|original| !original.is_terminator()) {
            for (index, operand) in original.operands().iter().enumerate() {
                map.get(operand).inspect(|&&own| map[original].set_operand(index, own));
            }
        }
    }
    let gate = function.entry().terminator();
    let (builder, open) = (Builder::before(gate), gate.condition().expect("the entry block ends in a test"));
    let mut tests = vec![open];
    for condition in originals.iter().filter_map(|branch| branch.condition()) {
        assert!(condition.block() == function.entry(), "rows may part at {condition}");
        let agrees =
            |own: Value| if condition == open { own } else { builder.freeze(builder.eq(condition, own)) };
        tests.extend(maps.iter().map(|map| agrees(map[&condition])));
    }
    gate.set_operand(0, builder.all_of(tests));
}
