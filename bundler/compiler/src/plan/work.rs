//! Rough measures of a region's hot code, for a gang of one register.

use rustc_hash::FxHashMap;

use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::llvm::{Op, Value};
use crate::passes::vectors::is_whole_vector_work;

pub struct Work {
    /// Vector instructions in all of the region, cold code too.
    pub size: u32,
    /// The most registers alive at once, in quarters, as narrow data takes only part of one.
    pub quarter_registers: u32,
    /// The part of that which goes from one turn of a loop to the next.
    pub carried_quarters: u32,
    /// How many independent copies would keep the vector units busy.
    pub copies_to_fill: u32,
    /// Whether work-items leave the hot loop at different times, for reasons in their data.
    pub diverges: bool,
    /// Whether it gathers, scatters or deinterleaves, which takes registers that are not counted.
    pub shuffles: bool,
    /// Whether a hot loop stores to a place far from that of the next work-item.
    pub walks_rows: bool,
    /// Whether it scatters where some lanes may be idle, which cost as much as the others.
    pub scatters_under_a_test: bool,
    /// Whether a hot loop under a test has an atomic for each lane. It then runs for few lanes of a wide gang.
    pub votes_under_a_test: bool,
    /// Whether most of the computing is on `floatN` values as wide as a register.
    pub has_whole_vectors: bool,
    pub widest_bits: u64,
}

/// The bytes that one lane of a value takes. A mask is as wide as a float.
fn bytes(value: Value) -> u32 {
    let ty = if value.is(Op::LLVMStore) { value.accessed_type() } else { value.ty() };
    let is_odd = ty.is_void() || ty.is_aggregate() || ty.is_pointer() || ty.int_bits() == 1;
    if is_odd { 4 } else { value.block().function().layout().stored_size(ty) as u32 }
}

/// Cycles until the result, and thirds of a cycle for which a unit is taken.
fn timing(instruction: Value) -> (u32, u32) {
    let is_float = instruction.ty().scalar().is_float();
    match instruction.op() {
        Some(Op::LLVMPHI | Op::LLVMFreeze | Op::LLVMBitCast | Op::LLVMGetElementPtr) => (0, 0),
        Some(Op::LLVMFDiv) => (11, 12),
        Some(Op::LLVMCall) if instruction.intrinsic().as_deref() == Some("sqrt") => (14, 15),
        Some(Op::LLVMLoad | Op::LLVMStore) => (1, 1),
        Some(Op::LLVMSelect) => (2, 1),
        Some(Op::LLVMMul | Op::LLVMFCmp | Op::LLVMFPToSI | Op::LLVMFPToUI) => (4, 1),
        _ => (if is_float { 4 } else { 1 }, 1),
    }
}

impl Work {
    pub fn of(cfg: &Cfg, shapes: &Shapes, register_bits: u32) -> Self {
        let is_cold = cfg.cold_blocks();
        let varies = |value: &Value| !value.is_terminator() && shapes.of_value(*value).is_none();
        let varying: Vec<Value> = cfg.instructions().filter(varies).collect();
        let warm = || varying.iter().copied().filter(|&value| !is_cold[cfg.position_of(value)]);
        let deepest = warm().map(|value| cfg.depth[cfg.position_of(value)]).max().unwrap_or(0);
        let is_hot_block = |block: usize| !is_cold[block] && cfg.depth[block] == deepest;
        let is_hot = |value: Value| is_hot_block(cfg.position_of(value));
        let hot: Vec<Value> = warm().filter(|&value| is_hot(value)).collect();

        let is_spread = |access: &Value| {
            let stride = access
                .address()
                .map(|address| shapes.of_value(address).map(|shape| shape.stride.unsigned_abs()));
            !access.is_atomic()
                && stride.is_some_and(|stride| stride.is_none_or(|stride| stride > bytes(*access).into()))
        };
        let timing = |value: Value| if is_spread(&value) { (12, 18) } else { timing(value) };
        let mut ready: FxHashMap<Value, u32> = FxHashMap::default();
        for &value in &hot {
            let inputs =
                value.operands().into_iter().filter_map(|operand| ready.get(&operand).copied()).max();
            ready.insert(value, inputs.unwrap_or(0) + timing(value).0);
        }
        let thirds: u32 = hot.iter().map(|&value| timing(value).1 * bytes(value).div_ceil(4)).sum();
        let leaves_by_data = |range: &std::ops::RangeInclusive<usize>, block: usize| {
            let test = cfg.blocks[block].terminator().condition();
            test.is_some_and(|test| shapes.of_value(test).is_none())
                && cfg.successors[block].iter().any(|next| !range.contains(next))
        };
        Self {
            size: varying.iter().map(|&value| bytes(value).div_ceil(4)).sum(),
            quarter_registers: pressure(cfg, &varying, is_hot),
            carried_quarters: hot
                .iter()
                .filter(|phi| phi.is(Op::LLVMPHI) && !phi.ty().is_pointer())
                .map(|&phi| bytes(phi))
                .sum(),
            copies_to_fill: (3 * ready.values().copied().max().unwrap_or(0)).div_ceil(thirds.max(1)),
            diverges: cfg
                .innermost_loops()
                .any(|range| range.clone().any(|block| is_hot_block(block) && leaves_by_data(range, block))),
            shuffles: hot.iter().any(|value| {
                is_spread(value) || value.is(Op::LLVMExtractElement) && bytes(value.operand(0)) > 4
            }),
            walks_rows: deepest > 0
                && hot.iter().any(|store| {
                    store.is(Op::LLVMStore)
                        && is_spread(store)
                        && store.operand(1).ty().address_space() == crate::space::GLOBAL
                }),
            scatters_under_a_test: hot
                .iter()
                .any(|store| store.is(Op::LLVMStore) && is_spread(store) && cfg.position_of(*store) > 0),
            votes_under_a_test: deepest > 0
                && hot.iter().any(|&vote| vote.is(Op::LLVMAtomicRMW) && !shapes.is_uniform(vote.operand(0)))
                && cfg.loops.iter().any(|range| {
                    is_hot_block(*range.start()) && !shapes.frontiers.is_convergent(*range.start() - 1)
                }),
            has_whole_vectors: {
                let whole = hot.iter().filter(|&&value| is_whole_vector_work(value, register_bits)).count();
                2 * whole > hot.iter().filter(|value| value.is_binary() || value.is(Op::LLVMCall)).count()
            },
            widest_bits: hot
                .iter()
                .filter(|value| !value.is_cast() && value.ty().int_bits() != 1)
                .map(|&value| 8 * u64::from(bytes(value) / value.ty().lanes()))
                .max()
                .unwrap_or(32),
        }
    }
}

fn pressure(cfg: &Cfg, varying: &[Value], is_hot: impl Fn(Value) -> bool) -> u32 {
    let instructions: Vec<Value> = cfg.instructions().collect();
    let times: FxHashMap<Value, usize> = instructions.iter().copied().zip(0..).collect();
    let mut changes = vec![0i64; instructions.len() + 1];
    for &value in varying.iter().filter(|value| !value.ty().is_void() && !value.ty().is_pointer()) {
        let last_use = |user: Value| {
            let at = cfg.position_of(user);
            let is_carried = |header: usize| user.is(Op::LLVMPHI) && at == header;
            let around = cfg.loops.iter().find(|range| {
                range.contains(&at) && (!cfg.is_inside(value, range) || is_carried(*range.start()))
            });
            around.map_or(times[&user], |range| times[&cfg.blocks[*range.end()].terminator()])
        };
        // What a loop does not touch is spilled outside it, at no cost that counts.
        let (users, born) = (value.users(), times[&value]);
        if is_hot(value) || users.iter().any(|&user| is_hot(user)) {
            changes[born] += i64::from(bytes(value));
            changes[users.into_iter().map(last_use).max().unwrap_or(born).max(born)] -=
                i64::from(bytes(value));
        }
    }
    let alive = changes.into_iter().scan(0, |alive, change| {
        *alive += change;
        Some(*alive)
    });
    alive
        .zip(instructions)
        .filter(|&(_, value)| is_hot(value))
        .map(|(alive, _)| alive as u32)
        .max()
        .unwrap_or(0)
        .max(1)
}
