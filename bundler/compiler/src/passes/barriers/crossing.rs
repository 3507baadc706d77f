//! Finds the values that are alive at barriers, and a home for each.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Barrier;
use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::idioms::{in_whole_bytes, point_of_use, uses};
use crate::llvm::{Op, Type, Value};
use crate::scratch::Scratch;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Home {
    /// A slot that the wrapper keeps once for the group.
    Group(usize),
    /// The offset in scratch of an array with an element for each work-item.
    Item(u64),
}

pub struct Live {
    pub value: Value,
    /// The barriers, by index, at which it is alive.
    pub at: BTreeSet<usize>,
    pub home: Home,
}

pub struct Crossing {
    pub values: Vec<Live>,
    pub kept: Vec<Type>,
}

/// Tells which barriers lie between a definition and its uses.
pub struct Liveness<'a> {
    cfg: &'a Cfg,
    predecessors: Vec<Vec<usize>>,
    barrier_at: FxHashMap<usize, usize>,
}

impl<'a> Liveness<'a> {
    pub fn new(cfg: &'a Cfg, barriers: &[Barrier]) -> Self {
        let barrier_at =
            barriers.iter().enumerate().map(|(index, barrier)| (cfg.position(barrier.resume), index));
        Self { cfg, predecessors: cfg.predecessors(), barrier_at: barrier_at.collect() }
    }

    pub fn barriers_alive_at(&self, value: Value) -> BTreeSet<usize> {
        let defined = self.cfg.position_of(value);
        let mut open: Vec<usize> = uses(value)
            .into_iter()
            .map(|(user, operand)| self.cfg.position_of(point_of_use(user, operand)))
            .collect();
        let (mut seen, mut barriers) = (FxHashSet::default(), BTreeSet::new());
        while let Some(block) = open.pop() {
            if block != defined && seen.insert(block) {
                barriers.extend(self.barrier_at.get(&block));
                open.extend(&self.predecessors[block]);
            }
        }
        barriers
    }
}

impl Crossing {
    pub fn find(cfg: &Cfg, shapes: &Shapes, barriers: &[Barrier], scratch: &mut Scratch, seats: u32) -> Self {
        let liveness = Liveness::new(cfg, barriers);
        let mut crossing = Self { values: Vec::new(), kept: Vec::new() };
        let mut homes: FxHashMap<Value, Home> = FxHashMap::default();
        let mut taken: FxHashMap<Home, BTreeSet<usize>> = FxHashMap::default();
        for value in cfg.instructions() {
            let at = liveness.barriers_alive_at(value);
            if at.is_empty() {
                continue;
            }
            // Sharing a home with the same variable's other values saves copying between them.
            let suits = |home: &Home| {
                matches!(home, Home::Group(_)) == shapes.is_uniform(value) && taken[home].is_disjoint(&at)
            };
            let shared =
                same_variable(value).into_iter().filter_map(|other| homes.get(&other).copied()).find(suits);
            let home = shared.unwrap_or_else(|| {
                if shapes.is_uniform(value) {
                    crossing.kept.push(value.ty());
                    return Home::Group(crossing.kept.len() - 1);
                }
                Home::Item(scratch.reserve_per_item(
                    cfg.blocks[0].function().layout().size(in_whole_bytes(value.ty())),
                    seats,
                ))
            });
            homes.insert(value, home);
            taken.entry(home).or_default().extend(&at);
            crossing.values.push(Live { value, at, home });
        }
        crossing
    }
}

/// The values that phis join with this one, nearest first.
fn same_variable(value: Value) -> Vec<Value> {
    const ENOUGH: usize = 32;
    let (mut found, mut next) = (vec![value], 0);
    while let Some(&known) = found.get(next).filter(|_| found.len() < ENOUGH) {
        let joined = if known.is(Op::LLVMPHI) { known.operands() } else { Vec::new() };
        for other in known.users().into_iter().filter(|user| user.is(Op::LLVMPHI)).chain(joined) {
            if other.is_instruction() && !found.contains(&other) {
                found.push(other);
            }
        }
        next += 1;
    }
    found
}
