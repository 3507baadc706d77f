//! Helps loops that walk through memory in ways that suit a GPU.

use std::ops::RangeInclusive;

use crate::analysis::address::Linear;
use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::analysis::slope::slope_in_loop;
use crate::llvm::{Builder, Op, Type, Value};
use crate::space;

const MAX_UNROLLED_INSTRUCTIONS: usize = 600;
/// Steps below this stay within a page or two, where processors prefetch by themselves.
const MIN_PREFETCHED_STEP: u64 = 1024;
const TURNS_AHEAD: i64 = 4;

/// The loop's plain loads, each with the bytes by which a turn moves it, computed before the loop.
pub fn walking_loads(cfg: &Cfg, range: &RangeInclusive<usize>) -> Vec<(Value, Value)> {
    let before = Builder::before(cfg.blocks[cfg.predecessors()[*range.start()][0]].terminator());
    let loads =
        range.clone().flat_map(|block| cfg.blocks[block].instructions()).filter(|load| load.is_plain_load());
    loads.filter_map(|load| Some((load, slope_in_loop(load.operand(0), cfg, range, &before)?))).collect()
}

/// Where each work-item reads along a row of its own, asks for the loop to be unrolled. Its gathers
/// then merge into one load a lane. Says whether it asked.
pub fn unroll_row_walks(cfg: &Cfg, shapes: &Shapes) -> bool {
    let mut asked = false;
    for range in
        cfg.innermost_loops().filter(|range| range.start() == range.end() && !shapes.splits(*range.end()))
    {
        let block = cfg.blocks[*range.start()];
        let element_bytes = |(load, step): (Value, Value)| {
            let bytes = block.function().layout().size(load.ty());
            let is_gather =
                shapes.of_value(load.operand(0)).is_none_or(|shape| shape.stride.unsigned_abs() > bytes);
            (is_gather && !load.ty().is_vector() && step.as_int().map(i64::unsigned_abs) == Some(bytes))
                .then_some(bytes)
        };
        let Some(bytes) = walking_loads(cfg, range).into_iter().filter_map(element_bytes).min() else {
            continue;
        };
        let count =
            (if bytes == 4 { 8 } else { 4 }).min(MAX_UNROLLED_INSTRUCTIONS / block.instructions().len());
        if count >= 2 {
            block.terminator().request_unrolling(1 << count.ilog2());
            asked = true;
        }
    }
    asked
}

/// Where a gang reads down a column, fetches the lines of a later turn. Says whether it may
/// have changed anything.
pub fn prefetch_column_walks(cfg: &Cfg, shapes: &Shapes) -> bool {
    for range in cfg.innermost_loops() {
        let mut streams: Vec<Linear> = Vec::new();
        for (load, step) in walking_loads(cfg, range).into_iter().filter(|_| !is_short(cfg, range)) {
            let (address, builder) = (load.operand(0), Builder::before(load));
            let is_contiguous = shapes
                .of_value(address)
                .is_some_and(|shape| shape.stride == builder.layout().size(load.ty()) as i64);
            let is_far = step.as_int().is_none_or(|step| step.unsigned_abs() >= MIN_PREFETCHED_STEP);
            let stream = Linear::of(address, builder.layout());
            let is_known = streams.iter().any(|known| {
                known.differs_by_a_constant_from(&stream) && known.constant.abs_diff(stream.constant) < 64
            });
            if is_contiguous && is_far && !is_known && address.ty().address_space() == space::GLOBAL {
                streams.push(stream);
                let ahead = builder.offset(address, builder.mul(step, step.ty().constant(TURNS_AHEAD)));
                let [read, keep_close, data] = [0, 3, 1].map(|option| Type::int(32).constant(option));
                builder.intrinsic("prefetch", &[ahead.ty()], &[ahead, read, keep_close, data]);
            }
        }
    }
    !cfg.loops.is_empty()
}

/// Whether the loop counts up to a small constant, as over the rows of a filter.
fn is_short(cfg: &Cfg, range: &RangeInclusive<usize>) -> bool {
    let test = cfg.blocks[*range.end()].terminator().condition().filter(|test| test.is(Op::LLVMICmp));
    test.and_then(|test| test.operand(1).as_int()).is_some_and(|bound| bound.abs() <= 4 * TURNS_AHEAD)
}
