//! The choice of a launch's local size.

use clbake_format::bundle::Code;

use crate::os;

/// Enough groups a thread that uneven ones even out.
const GROUPS_PER_THREAD: usize = 8;
/// A smaller group spends too much of its time starting.
const MIN_TILE_GANGS: usize = 4;
/// What a chosen group aims at, in work-items.
const GROUP_ITEMS: usize = 256;

type Size = [usize; 3];

/// The volume of every size here is known not to overflow.
fn volume([x, y, z]: Size) -> usize {
    x * y * z
}

pub fn group_counts(global: Size, local: Size) -> Size {
    [global[0].div_ceil(local[0]), global[1].div_ceil(local[1]), global[2].div_ceil(local[2])]
}

/// `local` is what the application or the kernel asked for.
pub fn choose(code: &Code, global: Size, local: Option<Size>, threads: usize) -> Size {
    let widen = |[x, y, z]: [u32; 3]| [x.max(1) as usize, y.max(1) as usize, z.max(1) as usize];
    let (gang, limit) = (widen(code.gang), code.max_work_group_size as usize);
    match (code.free_tile, local) {
        // The application's own groups are what bounds a poll.
        (_, Some(local)) if os::IS_BARE => local,
        (tile, None) if os::IS_BARE => scalar(global, limit, tile.is_none(), threads),
        (Some(tile), _) => free_tile(global, widen(tile), gang, threads),
        (None, Some(local)) => local,
        (None, None) => dividing(global, gang, limit, threads),
    }
}

fn wanted_groups(threads: usize) -> usize {
    if threads > 1 { threads * GROUPS_PER_THREAD } else { 1 }
}

/// For a kernel that cannot tell its groups apart: `preferred`, fitted to the range and the
/// threads. It need not divide `global`.
fn free_tile(global: Size, preferred: Size, gang: Size, threads: usize) -> Size {
    let mut tile = [preferred[0].min(global[0]), preferred[1].min(global[1]), preferred[2].min(global[2])];
    for dim in 0..3 {
        if tile[dim] < global[dim] {
            let grown = tile[dim] * (volume(preferred) / volume(tile)).max(1);
            tile[dim] =
                if grown < global[dim] { (grown / gang[dim]).max(1) * gang[dim] } else { global[dim] };
        }
    }
    // Rows go first, as long rows stream best. Tiles get very small only to give each thread one.
    for (groups, min_gangs) in [(wanted_groups(threads), MIN_TILE_GANGS), (threads, 1)] {
        for dim in (0..3).rev() {
            while tile[dim] > gang[dim]
                && volume(tile) > min_gangs * volume(gang)
                && volume(group_counts(global, tile)) < groups
            {
                tile[dim] = tile[dim].div_ceil(2).next_multiple_of(gang[dim]);
            }
        }
    }
    tile
}

/// For a null local size: one that divides `global` and has at most `limit` work-items.
fn dividing(global: Size, gang: Size, limit: usize, threads: usize) -> Size {
    let balanced = (volume(global) / wanted_groups(threads)).max(volume(gang));
    let target = balanced.min(GROUP_ITEMS.max(volume(gang))).min(limit);
    let mut local = [1; 3];
    for dim in 0..3 {
        let room = target / volume(local);
        let later_gangs: usize = gang[dim + 1..].iter().product();
        let share = (room / later_gangs).max(gang[dim].min(room));
        local[dim] = best_divisor(global[dim], gang[dim], share, limit / volume(local));
    }
    local
}

/// For a core with no vector unit: at most `limit` work-items, and one that `divides` if it must.
fn scalar(global: Size, limit: usize, divides: bool, threads: usize) -> Size {
    let mut room = (volume(global) / wanted_groups(threads)).min(limit).max(1);
    let mut local = [1; 3];
    for (local, global) in local.iter_mut().zip(global) {
        *local = room.min(global).max(1);
        while divides && !global.is_multiple_of(*local) {
            *local -= 1;
        }
        room /= *local;
    }
    local
}

/// The divisor of `size` up to `target` that fills gangs best, or one up to `limit` where those
/// would leave most lanes empty.
fn best_divisor(size: usize, gang: usize, target: usize, limit: usize) -> usize {
    let fullness = |local: usize| local * 16 / local.next_multiple_of(gang);
    let divides = |local: &usize| size.is_multiple_of(*local);
    if let Some(whole_gangs) = (1..=target.min(size) / gang).rev().map(|gangs| gangs * gang).find(divides) {
        return whole_gangs;
    }
    let best_up_to = |end: usize| (1..=end.min(size)).filter(divides).max_by_key(|&local| fullness(local));
    best_up_to(target).filter(|&local| fullness(local) >= 8).or_else(|| best_up_to(limit)).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_range_keeps_the_preferred_tile() {
        assert_eq!(free_tile([4096, 4096, 1], [256, 16, 1], [16, 4, 1], 8), [256, 16, 1]);
    }

    #[test]
    fn a_clipped_tile_grows_along_the_next_dimension() {
        assert_eq!(free_tile([64, 100_000, 1], [4096, 1, 1], [16, 1, 1], 2), [64, 64, 1]);
    }

    #[test]
    fn a_tile_shrinks_in_whole_gangs_until_threads_balance() {
        let tile = free_tile([10_007, 1, 1], [4096, 1, 1], [32, 1, 1], 4);
        assert_eq!(tile, [256, 1, 1]);
        assert_eq!(free_tile([64, 1, 1], [4096, 1, 1], [32, 1, 1], 4), [32, 1, 1]);
    }

    #[test]
    fn a_chosen_size_divides_the_range_and_keeps_the_limit() {
        for x in (1..300).chain([1009, 4096, 10_007, 1 << 20]) {
            for (y, limit) in [(1, 1), (7, 64), (96, 1024)] {
                let global = [x, y, 3];
                let local = dividing(global, [16, 2, 1], limit, 4);
                assert!((0..3).all(|dim| global[dim] % local[dim] == 0), "{global:?} {local:?}");
                assert!(volume(local) <= limit, "{global:?} {local:?}");
            }
        }
    }

    #[test]
    fn a_scalar_size_keeps_the_limit_and_divides_only_if_it_must() {
        assert_eq!(scalar([1009, 6, 1], 64, false, 1), [64, 1, 1]);
        assert_eq!(scalar([1009, 6, 1], 64, true, 1), [1, 6, 1]);
        assert_eq!(scalar([96, 1, 1], 64, true, 4), [3, 1, 1]);
    }

    #[test]
    fn a_chosen_size_fills_gangs() {
        assert_eq!(dividing([1 << 20, 1, 1], [32, 1, 1], 1024, 2), [256, 1, 1]);
        assert_eq!(dividing([96_000, 1, 1], [32, 1, 1], 1024, 2), [256, 1, 1]);
        assert_eq!(dividing([1009 * 2, 1, 1], [32, 1, 1], 1024, 2), [1009, 1, 1]);
    }
}
