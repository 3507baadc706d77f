//! Moves a loop into a function, which a gang then calls for one work-item after another.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::streams::walking_loads;
use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::idioms::{copy_blocks, inlined_sibling};
use crate::llvm::{Builder, Op, Type, Value};

/// Work-items that each walk a list of their own, as in sparse matrices and graphs, make a gang
/// gather everything and wait for the longest list. With little to compute, that is the slower way.
///
/// Says whether it may have changed anything.
pub fn outline_list_walks(cfg: &Cfg, shapes: &Shapes, lanes: u32) -> bool {
    let is_gather =
        |access: Value| access.address().is_some_and(|address| shapes.of_value(address).is_none());
    let is_better_alone = |range: &&RangeInclusive<usize>| {
        let ends_by_data = cfg.blocks[*range.end()]
            .terminator()
            .condition()
            .is_some_and(|test| shapes.of_value(test).is_none());
        let code: Vec<Value> = (*range).clone().flat_map(|block| cfg.blocks[block].instructions()).collect();
        let code = code.into_iter().filter(|value| {
            !value.is_cast() && !matches!(value.op(), Some(Op::LLVMPHI | Op::LLVMGetElementPtr))
        });
        // In tenths of a cycle for one turn of one work-item. Idle lanes waste about a third of a gang.
        let costs = |value: Value| match value.op() {
            _ if is_gather(value) => (25, 4),
            Some(Op::LLVMFDiv | Op::LLVMCall)
                if value.ty().is_float() && value.intrinsic().as_deref() != Some("fma") =>
            {
                (40 / lanes, 30)
            }
            _ => (8u32.div_ceil(lanes), 3),
        };
        let (together, alone) =
            code.map(costs).fold((0, 0), |sums, costs| (sums.0 + costs.0, sums.1 + costs.1));
        ends_by_data
            && alone < together
            && walking_loads(cfg, range)
                .into_iter()
                .any(|(load, step)| is_gather(load) && step.as_int().is_some_and(|step| step != 0))
    };
    let chosen: Vec<_> = cfg.innermost_loops().filter(is_better_alone).collect();
    outline_all(cfg, &chosen)
}

/// Leaves out the loops with more than one exit block. Says whether it changed anything.
pub fn outline_all(cfg: &Cfg, loops: &[&RangeInclusive<usize>]) -> bool {
    let mut changed = false;
    for &range in loops {
        let mut exits =
            range.clone().flat_map(|block| &cfg.successors[block]).filter(|next| !range.contains(next));
        if let Some(&exit) = exits.next().filter(|&first| exits.all(|other| other == first)) {
            outline(cfg, range, exit);
            changed = true;
        }
    }
    changed
}

fn outline(cfg: &Cfg, range: &RangeInclusive<usize>, exit: usize) {
    let (blocks, exit) = (&cfg.blocks[range.clone()], cfg.blocks[exit]);
    let before = cfg.blocks[cfg.predecessors()[*range.start()][0]];
    let results = exit.phis();
    let mut inputs = Vec::new();
    for operand in blocks
        .iter()
        .flat_map(|block| block.instructions())
        .chain(results.iter().copied())
        .flat_map(Value::operands)
    {
        // Addresses are passed in too, as local variables have yet to move.
        let is_outside = operand.is_param()
            || operand.is_variable()
            || operand.is_constant_expression()
            || operand.is_instruction() && !blocks.contains(&operand.block());
        if is_outside && !inputs.contains(&operand) {
            inputs.push(operand);
        }
    }
    let types = |values: &[Value]| values.iter().map(|value| value.ty()).collect::<Vec<_>>();
    let function =
        inlined_sibling(before.function(), "serial_loop", Type::structure(&types(&results)), &types(&inputs));
    let (entry, end) = (Builder::at_end(function.add_block("")), Builder::at_end(function.add_block("")));
    let mut map: FxHashMap<Value, Value> = inputs.iter().copied().zip(function.params()).collect();
    map.extend([(before, &entry), (exit, &end)].map(|(old, new)| (old.as_value(), new.block().as_value())));
    copy_blocks(blocks, function, &mut map);
    let copy_of =
        |block: crate::llvm::Block| map[&block.as_value()].as_block().expect("a block's copy is a block");
    entry.jump(copy_of(blocks[0]));
    let copy_phi = |old: &Value| {
        let phi = end.phi(old.ty());
        old.incoming().into_iter().for_each(|(value, from)| {
            phi.add_incoming(map.get(&value).copied().unwrap_or(value), copy_of(from))
        });
        phi
    };
    end.ret(Some(end.structure(&results.iter().map(copy_phi).collect::<Vec<_>>())));
    let caller = Builder::before(before.terminator());
    let call = caller.call(function, &inputs).with_place_of(blocks[blocks.len() - 1].terminator());
    (0..).zip(results).for_each(|(index, phi)| phi.replace_and_erase(caller.field(call, index)));
    before.redirect(blocks[0], exit);
}
