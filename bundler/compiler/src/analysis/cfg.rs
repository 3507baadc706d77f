//! A function's blocks in the order in which a gang runs them.
//!
//! The order is topological but for back edges. Each loop is contiguous and ends in its latch, and
//! so is each dominator subtree, with loops taken as single nodes.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::llvm::{Block, Function, Value};

/// Blocks are known by their position in the order.
pub struct Cfg {
    pub blocks: Vec<Block>,
    pub successors: Vec<Vec<usize>>,
    /// Outer loops come before the loops in them.
    pub loops: Vec<RangeInclusive<usize>>,
    pub depth: Vec<u32>,
    positions: FxHashMap<Block, usize>,
}

/// The blocks that `start` leads to, each before its successors but for cycles. The search does
/// not go on from a block for which `stop` holds.
pub fn reachable(start: Block, stop: impl Fn(Block) -> bool) -> Vec<Block> {
    let ways_on = |block: Block| if stop(block) { Vec::new() } else { block.successors() };
    let (mut finished, mut seen) = (Vec::new(), FxHashSet::from_iter([start]));
    let mut stack = vec![(start, ways_on(start))];
    while let Some((block, open)) = stack.last_mut() {
        match open.pop() {
            Some(next) if seen.insert(next) => stack.push((next, ways_on(next))),
            Some(_) => {}
            None => {
                finished.push(*block);
                stack.pop();
            }
        }
    }
    finished.reverse();
    finished
}

impl Cfg {
    /// The function must be in the form that [`crate::passes::canonicalise`] gives.
    pub fn of(function: Function) -> Self {
        let plain = Self::in_order(reachable(function.entry(), |_| false));
        let mut cfg =
            Self::in_order(plain.compact_order().into_iter().map(|old| plain.blocks[old]).collect());
        for latch in 0..cfg.blocks.len() {
            cfg.loops.extend(
                cfg.successors[latch].iter().filter(|&&header| header <= latch).map(|&header| header..=latch),
            );
        }
        cfg.loops.sort_by_key(|range| *range.start());
        for block in cfg.loops.iter().cloned().flatten() {
            cfg.depth[block] += 1;
        }
        cfg
    }

    fn in_order(blocks: Vec<Block>) -> Self {
        let positions: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let successors =
            blocks.iter().map(|block| block.successors().iter().map(|next| positions[next]).collect());
        Self {
            successors: successors.collect(),
            loops: Vec::new(),
            depth: vec![0; blocks.len()],
            positions,
            blocks,
        }
    }

    pub fn position(&self, block: Block) -> usize {
        self.positions[&block]
    }

    pub fn position_of(&self, instruction: Value) -> usize {
        self.position(instruction.block())
    }

    pub fn instructions(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }

    pub fn predecessors(&self) -> Vec<Vec<usize>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (block, successors) in self.successors.iter().enumerate() {
            successors.iter().for_each(|&next| predecessors[next].push(block));
        }
        predecessors
    }

    /// The blocks that only branches marked as seldom taken lead to.
    pub fn cold_blocks(&self) -> Vec<bool> {
        let mut is_cold = vec![true; self.blocks.len()];
        is_cold[0] = false;
        for (block, successors) in self.successors.iter().enumerate() {
            let seldom = self.blocks[block].terminator().unlikely_way();
            for (way, &next) in successors.iter().enumerate() {
                is_cold[next] &= is_cold[block] || seldom == Some(way);
            }
        }
        is_cold
    }

    pub fn innermost_loops(&self) -> impl Iterator<Item = &RangeInclusive<usize>> {
        self.loops
            .iter()
            .filter(|range| (*range).clone().all(|block| self.depth[block] == self.depth[*range.start()]))
    }

    /// How often an instruction runs, as a guess.
    pub fn weight(&self, instruction: Value) -> u64 {
        16u64.pow(self.depth[self.position_of(instruction)].min(8))
    }

    pub fn is_inside(&self, value: Value, range: &RangeInclusive<usize>) -> bool {
        value.is_instruction() && range.contains(&self.position_of(value))
    }

    /// From reverse postorder: a walk of the dominator tree that puts what follows a loop after all of it.
    fn compact_order(&self) -> Vec<usize> {
        let predecessors = self.predecessors();
        let (header_of, outer_header) = loop_nest(&predecessors);
        let headers_around =
            |block: usize| std::iter::successors(header_of[block], |&header| outer_header[header]);
        let is_in = |block: usize, header: usize| headers_around(block).any(|around| around == header);
        let mut children = vec![Vec::new(); self.blocks.len()];
        for (block, &dominator) in dominators(&predecessors).iter().enumerate().skip(1) {
            let left_loop = headers_around(dominator).take_while(|&header| !is_in(block, header)).last();
            children[left_loop.unwrap_or(dominator)].push((left_loop.is_some(), block));
        }
        let (mut order, mut open) = (Vec::new(), vec![0]);
        while let Some(block) = open.pop() {
            order.push(block);
            children[block].sort_unstable();
            open.extend(children[block].iter().rev().map(|&(_, child)| child));
        }
        order
    }
}

/// Each block's immediate dominator, for a reducible graph in reverse postorder.
fn dominators(predecessors: &[Vec<usize>]) -> Vec<usize> {
    let mut dominators = vec![0; predecessors.len()];
    for block in 1..predecessors.len() {
        let common = |mut a: usize, mut b: usize| {
            while a != b {
                (a, b) = (dominators[a.max(b)], a.min(b));
            }
            a
        };
        dominators[block] =
            predecessors[block].iter().copied().filter(|&from| from < block).reduce(common).unwrap_or(0);
    }
    dominators
}

/// The header of each block's innermost loop, and that of the loop around each header's.
fn loop_nest(predecessors: &[Vec<usize>]) -> (Vec<Option<usize>>, Vec<Option<usize>>) {
    let mut header_of = vec![None; predecessors.len()];
    let mut outer_header = header_of.clone();
    for header in 0..predecessors.len() {
        let mut open: Vec<usize> =
            predecessors[header].iter().copied().filter(|&from| from >= header).collect();
        if !open.is_empty() {
            outer_header[header] = header_of[header].replace(header);
        }
        while let Some(block) = open.pop() {
            if header_of[block].replace(header) != Some(header) {
                open.extend(&predecessors[block]);
            }
        }
    }
    (header_of, outer_header)
}
