//! Where a gang's other work-items may be waiting while a block runs.
//!
//! A gang always runs the earliest block, in the [`Cfg`]'s order, at which a work-item waits. That
//! one rule gives both the control flow of the widened code and the joins at which values diverge.

use std::collections::BTreeSet;

use super::cfg::Cfg;

#[derive(PartialEq, Eq)]
pub struct Frontiers {
    waiting: Vec<BTreeSet<usize>>,
    is_waited_at: Vec<bool>,
}

impl Frontiers {
    /// `splits` says for each block whether its branch may send work-items both ways.
    pub fn of(cfg: &Cfg, splits: &[bool]) -> Self {
        let count = cfg.blocks.len();
        let mut frontiers = Self { waiting: vec![BTreeSet::new(); count], is_waited_at: vec![false; count] };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (block, successors) in cfg.successors.iter().enumerate() {
                let at_once = if splits[block] { successors.len() } else { 1 };
                for targets in successors.chunks(at_once).chain(successors.is_empty().then_some(&[][..])) {
                    let (candidates, tried) = frontiers.candidates(block, targets);
                    for (index, &next) in candidates[..tried].iter().enumerate() {
                        for &later in &candidates[index + 1..] {
                            changed |= frontiers.waiting[next].insert(later) && next <= block;
                            frontiers.is_waited_at[later] = true;
                        }
                    }
                }
            }
        }
        frontiers
    }

    /// The blocks that may have work-items once `block` has sent its own to `targets`, and how many
    /// of them can be the earliest that has.
    fn candidates(&self, block: usize, targets: &[usize]) -> (Vec<usize>, usize) {
        let mut all = self.waiting[block].clone();
        all.extend(targets);
        let tried = targets.iter().max().map_or(all.len(), |last| all.range(..=last).count());
        (all.into_iter().collect(), tried)
    }

    /// The blocks to try in turn after that. If there are targets, the last needs no test.
    pub fn next_blocks(&self, block: usize, targets: &[usize]) -> Vec<usize> {
        let (mut candidates, tried) = self.candidates(block, targets);
        candidates.truncate(tried);
        candidates
    }

    /// Whether every work-item of the gang is in the block when it runs.
    pub fn is_convergent(&self, block: usize) -> bool {
        self.waiting[block].is_empty()
    }

    pub fn may_wait(&self, at: usize, during: usize) -> bool {
        self.waiting[during].contains(&at)
    }

    pub fn is_ever_waited_at(&self, block: usize) -> bool {
        self.is_waited_at[block]
    }
}
