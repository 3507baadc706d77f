//! The cost model: which dimension a gang runs along, how wide it is, and how many rows it has.
//!
//! It looks only at the code and the ISA, so that builds are reproducible.

mod work;

use rustc_hash::FxHashSet;

use self::work::Work;
use crate::analysis::cfg::Cfg;
use crate::analysis::guesses::Guesses;
use crate::analysis::shapes::{Among, Shapes};
use crate::item::{Input, Item};
use crate::llvm::{Op, Value};
use crate::passes::rows::dependents;
use crate::{Isa, Optimisation, Settings, Signature};

/// No gang is wider, whatever is asked for.
pub const MAX_WIDTH: u32 = 64;
/// Beyond this many vector instructions, a wider gang costs more build time than it saves.
const MAX_WIDENED_SIZE: u32 = 4000;

/// The dimensions, from that of a gang's lanes to the outermost.
pub type Axes = [usize; 3];

/// The full-speed gang of one region.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Tile {
    pub width: u32,
    pub rows: u32,
}

/// As many lanes as a register has floats.
pub fn register_lanes(isa: Isa) -> u32 {
    isa.vector_bits / 32
}

/// What a gang's loads and stores cost for each work-item, in arbitrary units.
fn access_cost(item: &Item, cfg: &Cfg, axis: usize, width: u32) -> u64 {
    let shapes = Shapes::of(item, cfg, Among::Gang { axis, width, checks: true }, &FxHashSet::default());
    let cost_of = |access: Value| {
        let stride = shapes.of_value(access.address()?).map(|shape| shape.stride.unsigned_abs());
        let bytes = item.function.layout().stored_size(access.accessed_type());
        let relative = match stride {
            Some(0) => 1,
            Some(stride) if stride <= bytes => 2,
            Some(stride) if stride <= 4 * bytes => 6,
            _ => 16,
        };
        Some(relative * cfg.weight(access))
    };
    cfg.instructions().filter_map(cost_of).sum()
}

/// Lanes go along the dimension that makes most accesses contiguous, which is not always the first.
pub fn choose_axes(item: &Item, cfg: &Cfg, isa: Isa, signature: &Signature) -> Axes {
    let cost = |axis| access_cost(item, cfg, axis, register_lanes(isa).min(8));
    // The first dimension is the one most often long, so another must be clearly better.
    let handicapped = |&axis: &usize| cost(axis) * if axis == 0 { 2 } else { 3 };
    let used: Vec<usize> = (0..3)
        .filter(|&axis| {
            item.uses_dimension(axis)
                && (axis == 0 || signature.required_local_size.is_none_or(|size| size[axis] >= 4))
        })
        .collect();
    match if used.len() > 1 { used.into_iter().min_by_key(handicapped) } else { used.first().copied() } {
        Some(1) => [1, 0, 2],
        Some(2) => [2, 1, 0],
        _ => [0, 1, 2],
    }
}

/// What bounds a kernel's gangs.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The most work-items that a row of a group is likely to have.
    pub width: u32,
    pub rows: u32,
    /// Whether groups may well be narrower than that, and how wide a gang should then be at most.
    pub may_be_narrower: bool,
    pub narrow_width: u32,
    /// Whether the rows of a gang have seats of their own.
    pub rows_have_seats: bool,
    /// Whether every gang must be one sub-group.
    pub is_lockstep: bool,
}

impl Limits {
    pub fn of(
        item: &Item,
        axes: Axes,
        ignores_groups: bool,
        has_barriers: bool,
        signature: &Signature,
        settings: &Settings,
    ) -> Self {
        // Programs written for GPUs have groups of 64 or more in one dimension, or 16 by 16 in two.
        let usual = if item.uses_dimension(axes[1]) { [16, 16] } else { [32, 1] };
        // The sizes are those of the whole program. Its narrower groups still have the narrow gang.
        let suited =
            settings.local_sizes.iter().copied().filter(|size| (size[axes[1]] > 1) == (usual[1] > 1));
        let known = signature.required_local_size.or(suited.max_by_key(|size| size[axes[0]]));
        let [width, rows] = if ignores_groups {
            [MAX_WIDTH; 2]
        } else {
            known.map_or(usual, |size| [size[axes[0]], size[axes[1]]])
        };
        Self {
            width: 1 << width.clamp(4, MAX_WIDTH).ilog2(),
            rows: 1 << rows.clamp(1, 4).ilog2(),
            may_be_narrower: !ignores_groups && (has_barriers || signature.required_local_size.is_none()),
            narrow_width: if !ignores_groups && usual[1] > 1 { 8 } else { MAX_WIDTH },
            rows_have_seats: false,
            is_lockstep: false,
        }
    }
}

/// The groups to cut a range into, for a kernel that cannot tell.
pub fn free_tile(gang: [u32; 3], axes: Axes, has_counters: bool) -> [u32; 3] {
    let mut tile = gang;
    if gang[axes[1]] > 1 {
        // Tall and narrow, so that the rows of later gangs find the shared loads in the cache.
        tile[axes[0]] *= 4;
        tile[axes[1]] = 64;
    } else {
        // Each call adds its shadow counters to the real ones, which takes a while.
        tile[axes[0]] = if has_counters { 1 << 17 } else { 4096 };
    }
    tile
}

pub fn choose_tile(
    region: &Item,
    cfg: &Cfg,
    axes: Axes,
    isa: Isa,
    limits: Limits,
    settings: &Settings,
) -> Tile {
    let lanes = register_lanes(isa);
    // An index such as `id % 16` is contiguous only in gangs of up to 16.
    let cost = |width| access_cost(region, cfg, axes[0], width);
    let narrowest = lanes.min(8).min(limits.width);
    let tolerable = cost(narrowest) * 5 / 4;
    let mut widths = std::iter::successors(Some(limits.width), |width| Some(width / 2));
    let limits = Limits {
        width: widths.find(|&width| width <= narrowest || cost(width) <= tolerable).unwrap_or(narrowest),
        ..limits
    };
    let width = (2 * lanes).min(limits.width);
    let among = Among::Gang { axis: axes[0], width, checks: true };
    let guesses = Guesses::of(region, cfg, among);
    let shapes = Shapes::of(region, cfg, among, &guesses.assumed);
    let work = Work::of(cfg, &shapes, isa.vector_bits);
    if work.has_whole_vectors {
        // A few work-items then fill the registers, and at times just one does.
        let held = work.carried_quarters.max(work.quarter_registers / 2).max(1);
        let fitting =
            (isa.vector_registers * 3 * lanes / held).min(lanes * MAX_WIDENED_SIZE / work.size.max(1));
        return Tile { width: (1 << fitting.clamp(1, 2 * lanes).ilog2()).min(limits.width), rows: 1 };
    }
    let affordable = 1 << (MAX_WIDENED_SIZE / work.size.max(1)).clamp(1, 8).ilog2();
    // Spills cost less than idle units do, so a gang may ask for somewhat more registers than there are.
    let registers =
        (1 << (isa.vector_registers * 5 / work.quarter_registers).clamp(1, 8).ilog2()).min(affordable);
    let may_share = [Optimisation::Rows, Optimisation::Guesses, Optimisation::CheckedShapes]
        .iter()
        .all(|needed| needed.is_on(settings));
    if may_share
        && limits.rows > 1
        && registers >= 4
        && rows_share_loads(region, cfg, &shapes, &guesses, axes[1], limits)
    {
        return Tile { width, rows: (registers * lanes / width).min(limits.rows) };
    }
    let free = registers.min(match () {
        () if work.shuffles => 2,
        () if work.widest_bits <= 16 => 8,
        () => 4,
    });
    // The more lanes, the longer the slowest of them takes.
    let needed = work.copies_to_fill.next_power_of_two().min(4).min(affordable);
    // Rows of an array are often a power of two apart, and then compete for one set of the cache.
    if work.walks_rows || work.scatters_under_a_test && isa.scatter && limits.rows_have_seats {
        return Tile { width: limits.width.min(8), rows: 1 };
    }
    if work.votes_under_a_test {
        return Tile { width: lanes.min(limits.width), rows: 1 };
    }
    let registers = if work.diverges { free.max(needed).min(2) } else { free.max(needed) };
    Tile { width: (registers * lanes).min(limits.width), rows: 1 }
}

/// Whether rows can run in lockstep, and would then share a good part of their vector loads.
fn rows_share_loads(
    region: &Item,
    cfg: &Cfg,
    shapes: &Shapes,
    guesses: &Guesses,
    axis: usize,
    limits: Limits,
) -> bool {
    if !region.uses_dimension(axis) || !limits.rows_have_seats && region.uses(Input::Seat) {
        return false;
    }
    let per_row = dependents(
        [Input::GlobalId(axis), Input::LocalId(axis), Input::Seat].map(|input| region.param(input)),
    );
    let keeps_step = |instruction: Value| match instruction.condition() {
        Some(test) => !per_row.contains(&test) || shapes.is_uniform(test) && guesses.early.contains(&test),
        None if instruction.address().is_some() => {
            !instruction.is_atomic()
                && !instruction.is_volatile()
                && crate::widen::has_vector_form(instruction)
        }
        None => {
            instruction.is_terminator()
                || instruction.is(Op::LLVMPHI)
                || crate::widen::has_vector_form(instruction)
        }
    };
    let loads = cfg.instructions().filter(|&load| load.is(Op::LLVMLoad) && !shapes.is_uniform(load));
    let (own, shared): (Vec<Value>, Vec<Value>) = loads.partition(|load| per_row.contains(load));
    let [own, shared] =
        [own, shared].map(|loads| loads.into_iter().map(|load| cfg.weight(load)).sum::<u64>());
    shared >= 4 && 2 * shared >= own && cfg.instructions().all(keeps_step)
}
