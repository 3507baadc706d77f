//! Moves a loop into a function, which a gang then calls for one work-item after another.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::barriers::is_barrier;
use super::spaces::is_space_query;
use super::streams::walking_loads;
use crate::analysis::address::Linear;
use crate::analysis::cfg::Cfg;
use crate::analysis::guesses::closure;
use crate::analysis::lockstep::Lockstep;
use crate::analysis::rules::{LONG_SUM, is_pure};
use crate::analysis::shapes::Shapes;
use crate::analysis::slope::{slope_in_loop, step_of};
use crate::idioms::{copy_blocks, inlined_sibling, open_before};
use crate::llvm::{Builder, Function, Op, Type, Value};

/// The name of [`LONG_SUM`] starts with it too.
const LONG_RUN: &str = "clbake.serial_loop.long";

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

/// Code written for a CPU, or as a single task, gives each work-item a long run of an array. Such a
/// loop is better vectorised along itself, which LLVM does. Gives the functions for it to work on.
pub fn outline_long_runs(cfg: &Cfg, shapes: &Shapes) -> Vec<Function> {
    let chosen: Vec<_> =
        cfg.innermost_loops().filter_map(|range| Some((range, is_long_run(cfg, shapes, range)?))).collect();
    let outline = |(range, is_long): (&RangeInclusive<usize>, Value)| {
        let function =
            outline(cfg, range, only_exit(cfg, range).expect("a long run has one"), Start::If(is_long));
        let stores = function.instructions().into_iter().any(|store| store.is(Op::LLVMStore));
        function.0.set_name(if stores { LONG_RUN } else { LONG_SUM });
        function
    };
    chosen.into_iter().map(outline).collect()
}

pub fn has_long_runs(function: Function) -> bool {
    let mut callees = function.instructions().into_iter().filter_map(Value::callee);
    callees.any(|callee| callee.name().starts_with(LONG_RUN))
}

/// Whether `phi` only gathers up integers, in a way whose order makes no difference.
fn is_reduction(phi: Value, cfg: &Cfg, range: &RangeInclusive<usize>) -> bool {
    let users = |value: Value| {
        value.users().into_iter().filter(|&user| cfg.is_inside(user, range)).collect::<Vec<_>>()
    };
    let folds = |next: Value| {
        matches!(next.op(), Some(Op::LLVMAdd | Op::LLVMAnd | Op::LLVMOr | Op::LLVMXor))
            || matches!(next.intrinsic().as_deref(), Some("smin" | "smax" | "umin" | "umax"))
    };
    phi.ty().is_int() && matches!(users(phi)[..], [next] if folds(next) && users(next) == [phi])
}

/// Builds the test of whether the loop has many turns, if its turns look independent and contiguous.
fn is_long_run(cfg: &Cfg, shapes: &Shapes, range: &RangeInclusive<usize>) -> Option<Value> {
    const MIN_TURNS: i64 = 48;
    /// Adding up a vector's lanes takes a while, and a gang is not bad at sums.
    const MIN_TURNS_OF_A_SUM: i64 = 256;
    let (header, before) = (cfg.blocks[*range.start()], cfg.blocks[cfg.predecessors()[*range.start()][0]]);
    let test = cfg.blocks[*range.end()].terminator().condition().filter(|test| test.is(Op::LLVMICmp))?;
    // Any other way out must be as countable, as is `if (i >= n) break`.
    let is_countable = |block: usize| {
        let parts = closure(cfg.blocks[block].terminator().condition(), |part| cfg.is_inside(part, range));
        cfg.successors[block].iter().all(|next| range.contains(next))
            || parts.iter().all(|part| part.address().is_none())
    };
    only_exit(cfg, range).filter(|_| range.clone().all(is_countable))?;
    let step = |phi: Value| phi.operands().into_iter().find_map(|next| step_of(phi, next)?.0.as_int());
    let side = (0..2).find(|&side| !cfg.is_inside(test.operand(1 - side), range))?;
    let (tested, end) = (test.operand(side), test.operand(1 - side));
    let tested =
        if matches!(tested.op(), Some(Op::LLVMSExt | Op::LLVMZExt)) { tested.operand(0) } else { tested };
    let counts = |&phi: &Value| {
        step(phi) == Some(1) && phi.ty().is_int() && (tested == phi || phi.operands().contains(&tested))
    };
    let counter = header.phis().into_iter().find(counts)?;
    let code = range.clone().flat_map(|block| cfg.blocks[block].instructions());
    let accesses: Vec<Value> =
        code.filter(|value| !is_pure(*value) && !value.is(Op::LLVMPHI) && !value.is_terminator()).collect();
    let builder = Builder::before(before.terminator());
    let runs_along = |access: &Value| {
        access.address().filter(|_| access.is_plain_access()).is_some_and(|address| {
            let bytes = builder.layout().size(access.accessed_type()) as i64;
            let is_across = shapes.of_value(address).is_some_and(|shape| shape.stride.abs() == bytes);
            let step = slope_in_loop(address, cfg, range, &builder).and_then(Value::as_int);
            !is_across
                && !access.accessed_type().is_vector()
                && (step == Some(bytes) || step == Some(0) && access.is(Op::LLVMLoad))
        })
    };
    let reads_its_own_output = accesses.iter().filter(|store| store.is(Op::LLVMStore)).any(|store| {
        let written = Linear::of(store.operand(1), builder.layout());
        let read = accesses
            .iter()
            .filter(|load| load.is(Op::LLVMLoad))
            .map(|load| Linear::of(load.operand(0), builder.layout()));
        read.into_iter()
            .any(|read| read.differs_by_a_constant_from(&written) && read.constant < written.constant)
    });
    let sums: Vec<_> = header.phis().into_iter().filter(|&phi| step(phi).is_none()).collect();
    let is_independent = sums.iter().all(|&phi| is_reduction(phi, cfg, range)) && !reads_its_own_output;
    let stores = accesses.iter().any(|store| store.is(Op::LLVMStore));
    // A gang is at its best where each work-item has a sum of its own over the same data.
    let has_own_data = accesses.iter().filter_map(|access| access.address()).any(|at| !shapes.is_uniform(at));
    let is_worth_it = stores
        || !sums.is_empty()
            && !accesses.is_empty()
            && (has_own_data || sums.iter().all(|&sum| shapes.is_uniform(sum)));
    (is_independent && is_worth_it && accesses.iter().all(runs_along)).then(|| {
        let start = counter.operands().into_iter().find(|&start| !cfg.is_inside(start, range));
        let start = start.expect("a counter starts outside its loop");
        let fewest = start.ty().constant(if stores { MIN_TURNS } else { MIN_TURNS_OF_A_SUM } - 1);
        builder.freeze(builder.slt(fewest, builder.sub(builder.resize(end, start.ty()), start)))
    })
}

/// Leaves out the loops with more than one exit block, or with a call that later passes must see.
/// Says whether it changed anything.
pub fn outline_all(cfg: &Cfg, loops: &[&RangeInclusive<usize>]) -> bool {
    let mut changed = false;
    let is_special = |call: Value| Lockstep::of(call).is_some() || is_barrier(call) || is_space_query(call);
    let must_stay = |block: usize| cfg.blocks[block].instructions().into_iter().any(is_special);
    for &range in loops.iter().filter(|&&range| !range.clone().any(must_stay)) {
        if let Some(exit) = only_exit(cfg, range) {
            outline(cfg, range, exit, Start::Always);
            changed = true;
        }
    }
    changed
}

pub fn only_exit(cfg: &Cfg, range: &RangeInclusive<usize>) -> Option<usize> {
    let mut exits =
        range.clone().flat_map(|block| &cfg.successors[block]).filter(|next| !range.contains(next));
    exits.next().copied().filter(|first| exits.all(|other| other == first))
}

/// When the function takes over from the loop.
#[derive(Clone, Copy)]
pub enum Start {
    Always,
    If(Value),
    /// Before any turn at which the test holds. That is built there, from the number of turns so far.
    Midway(fn(&Builder, Value) -> Value),
}

pub fn outline(cfg: &Cfg, range: &RangeInclusive<usize>, exit: usize, start: Start) -> Function {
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
    let carried = if matches!(start, Start::Midway(_)) { blocks[0].phis() } else { Vec::new() };
    let args = [&inputs[..], &carried].concat();
    let types = |values: &[Value]| values.iter().map(|value| value.ty()).collect::<Vec<_>>();
    let function =
        inlined_sibling(before.function(), "serial_loop", Type::structure(&types(&results)), &types(&args));
    let (entry, end) = (Builder::at_end(function.add_block("")), Builder::at_end(function.add_block("")));
    let mut map: FxHashMap<Value, Value> = inputs.iter().copied().zip(function.params()).collect();
    map.extend([(before, &entry), (exit, &end)].map(|(old, new)| (old.as_value(), new.block().as_value())));
    copy_blocks(blocks, function, &mut map);
    let copy_of =
        |block: crate::llvm::Block| map[&block.as_value()].as_block().expect("a block's copy is a block");
    entry.jump(copy_of(blocks[0]));
    for (phi, &so_far) in carried.iter().map(|phi| map[phi]).zip(&function.params()[inputs.len()..]) {
        let first = phi.incoming().iter().position(|&(_, from)| from == entry.block());
        phi.set_operand(first.expect("a loop is entered"), so_far);
    }
    let copy_phi = |old: &Value| {
        let phi = end.phi(old.ty());
        old.incoming().into_iter().for_each(|(value, from)| {
            phi.add_incoming(map.get(&value).copied().unwrap_or(value), copy_of(from))
        });
        phi
    };
    end.ret(Some(end.structure(&results.iter().map(copy_phi).collect::<Vec<_>>())));
    let caller = match start {
        Start::Midway(_) => open_before(blocks[0].body_start()),
        _ => {
            before.terminator().erase();
            Builder::at_end(before)
        }
    };
    let alone = || caller.new_block("alone");
    match start {
        Start::Always => {}
        Start::If(condition) => {
            let alone = alone();
            caller.branch(condition, alone, blocks[0]);
            caller.go_to(alone);
        }
        Start::Midway(test) => {
            let alone = alone();
            let turns = caller.phi(Type::int(32));
            turns.add_incoming(turns.ty().zero(), before);
            turns.add_incoming(caller.add_constant(turns, 1), blocks[blocks.len() - 1]);
            caller.branch(caller.not(test(&caller, turns)), blocks[0], alone).set_likely();
            caller.go_to(alone);
        }
    }
    let call = caller.call(function, &args).with_place_of(blocks[blocks.len() - 1].terminator());
    for (index, phi) in (0..).zip(results) {
        let result = caller.field(call, index);
        if !matches!(start, Start::Always) {
            phi.add_incoming(result, caller.block())
        } else {
            phi.replace_and_erase(result)
        }
    }
    caller.jump(exit);
    function
}
