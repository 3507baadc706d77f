//! Splits a loop's counter into where it starts and how far it has come.
//!
//! The second part is mostly the same for all work-items. A pointer that they each step along is
//! then still a base plus a small index, and a counter that crosses a barrier need not be stored.

use super::barriers::is_barrier;
use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::Shapes;
use crate::analysis::slope::step_of;
use crate::llvm::Builder;

/// `shapes` are among the group.
pub fn split_inductions(cfg: &Cfg, shapes: &Shapes) {
    let mut replaced = Vec::new();
    for range in &cfg.loops {
        let has_barrier =
            range.clone().any(|block| cfg.blocks[block].instructions().into_iter().any(is_barrier));
        let latch = cfg.blocks[*range.end()];
        for phi in cfg.blocks[*range.start()].phis() {
            let Ok(mut ways) = <[_; 2]>::try_from(phi.incoming()) else { continue };
            ways.sort_by_key(|&(_, from)| from == latch);
            let [(start, before), (next, _)] = ways;
            let worthwhile =
                phi.ty().is_pointer() || has_barrier && phi.ty().int_bits() >= 32 && phi.ty().is_int();
            let Some((step, bytes)) = step_of(phi, next).filter(|_| worthwhile && !shapes.is_uniform(start))
            else {
                continue;
            };
            if !shapes.is_uniform(step) {
                continue;
            }
            let ty = if phi.ty().is_pointer() { cfg.blocks[0].function().layout().usize() } else { phi.ty() };
            let distance = Builder::before(phi).phi(ty);
            let at_next = Builder::before(next);
            let further = at_next.add(distance, at_next.resize_signed(step, ty));
            distance.add_incoming(ty.zero(), before);
            distance.add_incoming(further, latch);
            let position = |builder: &Builder, distance| {
                if phi.ty().is_pointer() {
                    builder.step(start, distance, bytes)
                } else {
                    builder.add(start, distance)
                }
            };
            replaced.push((phi, position(&Builder::after(phi), distance)));
            replaced.push((next, position(&at_next, further)));
        }
    }
    for (old, new) in replaced {
        old.replace_uses(new);
    }
}
