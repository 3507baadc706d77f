//! Turns one region's scalar code into the functions that run it in gangs.

use std::collections::BTreeSet;

use crate::analysis::buffers;
use crate::analysis::cfg::Cfg;
use crate::analysis::guesses::Guesses;
use crate::analysis::shapes::{Among, Shapes};
use crate::item::{Input, Item};
use crate::llvm::{Machine, Place};
use crate::passes::{
    canonicalise, late_loads, merge_accesses, narrow, rows, serial_loops, spent, stragglers, streams,
    together,
};
use crate::plan::{self, Axes, Limits, Tile};
use crate::widen::{self, Version};
use crate::wrap::Gangs;
use crate::{Isa, Optimisation, Remark, Settings};

const TIDY: &str = "early-cse<memssa>,instcombine,simplifycfg,loop-mssa(licm<allowspeculation>),adce";

/// In a longer region, the loops around it count for little.
const MAX_REPEATED_INSTRUCTIONS: usize = 120;

/// A second copy of a region with more blocks gains little, and allocating its registers takes long.
const MAX_COPIED_BLOCKS: usize = 1000;

/// What the regions of one kernel have in common.
pub struct RegionCompiler<'a> {
    pub machine: &'a Machine,
    pub isa: Isa,
    pub settings: &'a Settings,
    pub axes: Axes,
    pub limits: Limits,
    /// The arguments whose stores may bypass the caches.
    pub streamed: Vec<Input>,
    /// Set if the kernel has barriers.
    pub max_group_size: Option<u32>,
}

impl RegionCompiler<'_> {
    /// `None` where one work-item does for all, or its own vectors fill the registers.
    pub fn compile(&self, region: &Item, remarks: &mut BTreeSet<Remark>) -> Option<Gangs> {
        let register_lanes = plan::register_lanes(self.isa);
        let rewrite = |optimisation: Optimisation, cleanup: &str, pass: &dyn Fn(&Cfg, &Shapes) -> bool| {
            if optimisation.is_on(self.settings) {
                let (cfg, _, shapes) = self.analyse(region, register_lanes);
                if pass(&cfg, &shapes) {
                    self.tidy(region, cleanup);
                }
            }
        };
        self.tidy(region, TIDY);
        if region.runs_once() {
            return None;
        }
        rewrite(Optimisation::LongRuns, "adce", &|cfg, shapes| {
            for function in serial_loops::outline_long_runs(cfg, shapes) {
                function.remove_attribute(Place::Function, "alwaysinline");
                function.add_attribute(Place::Function, "noinline");
                self.machine.run(function, "loop(indvars),loop-vectorize,instcombine,simplifycfg");
            }
            !cfg.loops.is_empty()
        });
        rewrite(Optimisation::ListWalks, "unreachableblockelim,adce", &|cfg, shapes| {
            serial_loops::outline_list_walks(cfg, shapes, register_lanes)
        });
        rewrite(
            Optimisation::RowWalks,
            &format!("loop-unroll<O2;no-partial;no-runtime;no-peeling>,{TIDY}"),
            &streams::unroll_row_walks,
        );
        rewrite(Optimisation::NarrowIntegers, "early-cse,adce", &narrow::narrow_integers);
        rewrite(Optimisation::MergedAccesses, "adce", &|cfg, shapes| {
            merge_accesses::merge_accesses(cfg, shapes, |a, b| buffers::are_distinct(region, a, b))
        });
        rewrite(Optimisation::Prefetch, "adce", &streams::prefetch_column_walks);

        late_loads::delay_loads(region.function);

        let cfg = Cfg::of(region.function);
        let tile = match self.settings.gang_width {
            Some(width) => Tile { width: width.next_power_of_two().clamp(2, plan::MAX_WIDTH), rows: 1 },
            None => plan::choose_tile(region, &cfg, self.axes, self.isa, self.limits, self.settings),
        };
        if tile.width == 1 {
            let text = "one work-item runs at a time, as its own vectors fill the registers".to_owned();
            remarks.insert(Remark { place: None, text });
            return None;
        }
        if tile.rows == 1 && !self.limits.is_lockstep {
            // A loop, and then those in it.
            (0..2).for_each(|_| rewrite(Optimisation::Stragglers, "adce", &stragglers::release_stragglers));
        }
        let cfg = Cfg::of(region.function);
        let lanes = match self.limits.is_lockstep {
            true => tile.width,
            false => register_lanes.min(tile.width).min(self.limits.narrow_width),
        };
        let is_spent = self
            .max_group_size
            .filter(|_| tile.rows == 1 && Optimisation::SpentRows.is_on(self.settings))
            .and_then(|size| {
                spent::spent_test(
                    region,
                    &cfg,
                    &Shapes::of(region, &cfg, self.among(lanes), &Default::default()),
                    self.axes[0],
                    size,
                )
            });
        let streamed: Vec<_> = self.streamed.iter().map(|&input| region.param(input)).collect();
        let checks = Optimisation::CheckedShapes.is_on(self.settings);
        let version =
            |width, guesses| Version { axis: self.axes[0], width, guesses, checks, streamed: &streamed };
        let general = widen::widen(region, &cfg, &version(lanes, None), self.isa);
        if !Optimisation::FullGangs.is_on(self.settings) || cfg.blocks.len() > MAX_COPIED_BLOCKS {
            remarks.extend(general.remarks);
            return Some(Gangs {
                full: None,
                narrow: None,
                general: general.function,
                lanes,
                is_spent,
                has_short_rows: false,
            });
        }

        if tile.rows == 1 {
            rewrite(Optimisation::Together, "adce", &together::copy_for_whole_gangs);
        }
        let (cfg, guesses, _) = self.analyse(region, tile.width);
        let full = widen::widen(region, &cfg, &version(tile.width, Some(&guesses)), self.isa);
        remarks.extend(full.remarks);
        if tile.rows > 1 {
            self.machine.run(full.function, "mem2reg");
            rows::jam_rows(full.function, region, self.axes[1], tile.rows);
        }
        let narrow = (self.limits.may_be_narrower && tile != Tile { width: lanes, rows: 1 }).then(|| {
            let guesses = self.analyse(region, lanes).1;
            widen::widen(
                region,
                &cfg,
                &Version { guesses: Some(&guesses), streamed: &[], ..version(lanes, None) },
                self.isa,
            )
            .function
        });
        let has_short_rows = self.limits.may_be_narrower
            && self.limits.rows > 1
            && tile.width == self.limits.width
            && cfg.instructions().count() <= MAX_REPEATED_INSTRUCTIONS
            && Optimisation::ShortRows.is_on(self.settings);
        Some(Gangs {
            full: Some((full.function, tile)),
            narrow,
            general: general.function,
            lanes,
            is_spent,
            has_short_rows,
        })
    }

    fn tidy(&self, region: &Item, passes: &str) {
        self.machine.run(region.function, passes);
        canonicalise(region.function, self.machine);
    }

    fn among(&self, width: u32) -> Among {
        Among::Gang { axis: self.axes[0], width, checks: Optimisation::CheckedShapes.is_on(self.settings) }
    }

    /// The region as a full gang sees it.
    fn analyse(&self, region: &Item, width: u32) -> (Cfg, Guesses, Shapes) {
        let (cfg, among) = (Cfg::of(region.function), self.among(width));
        let guesses = if Optimisation::Guesses.is_on(self.settings) {
            Guesses::of(region, &cfg, among)
        } else {
            Guesses::default()
        };
        let shapes = Shapes::of(region, &cfg, among, &guesses.assumed);
        (cfg, guesses, shapes)
    }
}
