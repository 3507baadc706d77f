//! Compiles one kernel: the passes, in order.

mod threads;

use std::collections::BTreeSet;

use clbake_format::abi::{SCRATCH_SLACK, SUB_GROUP_SIZE, launch};

use crate::analysis::cfg::Cfg;
use crate::analysis::shapes::{Among, Shapes};
use crate::analysis::strides::{Strides, likely_strides};
use crate::analysis::{buffers, lockstep, spin};
use crate::item::{Input, Item};
use crate::llvm::{Function, Machine, Place};
use crate::passes::barriers::{self, Regions};
use crate::passes::variables::Variables;
use crate::passes::{
    self, atomics, canonicalise, counters, global_ids, memory_copies, printf, private_arrays, serial_loops,
    spaces,
};
use crate::plan::{self, Tile};
use crate::program::Globals;
use crate::region::RegionCompiler;
use crate::scratch::Scratch;
use crate::widen;
use crate::wrap::{self, Body, Gangs, Order};
use crate::{Code, Error, Kernel, OPTIMISATIONS, Optimisation, Remark, Settings, Signature, Target};

/// Simplifies a work-item's code, and unrolls what makes private arrays registers. No pass here
/// duplicates a barrier under a branch, as barriers are convergent.
const SIMPLIFY: &str = "sroa,early-cse<memssa>,instcombine,simplifycfg,reassociate,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,licm<no-allowspeculation>,loop-rotate,licm<allowspeculation>),\
    simplifycfg,instcombine,loop(loop-deletion),loop-unroll<O3;no-partial;no-runtime;no-peeling;upperbound>,sroa,gvn,sccp,instcombine,aggressive-instcombine,correlated-propagation,\
    loop-mssa(licm<allowspeculation>),dse,adce,simplifycfg<hoist-common-insts;sink-common-insts>,instcombine";
/// A group's private arrays take no more than this, if that takes smaller groups.
const PRIVATE_BYTES_PER_GROUP: u64 = 64 << 20;

pub struct KernelCompiler<'a> {
    pub kernel: Function,
    pub variables: Option<&'a Globals>,
    pub machine: &'a Machine,
    pub target: &'a Target,
    pub settings: &'a Settings,
}

/// A version of the kernel, with what it needs of a launch.
struct Built {
    body: Body,
    scratch: Scratch,
    ignores_groups: bool,
    remarks: BTreeSet<Remark>,
    /// What would be worth a further version.
    likely_strides: Vec<Strides>,
}

/// What the versions of a kernel have in common.
struct Shared<'a> {
    signature: &'a Signature,
    locals: Variables,
    scratch: Scratch,
    has_barriers: bool,
    max_group_size: u32,
}

impl KernelCompiler<'_> {
    /// Also gives the functions that it leaves for the code generator.
    pub fn compile(&self, mut signature: Signature) -> Result<(Kernel, Vec<Function>), Error> {
        let single = Item::from_kernel(self.kernel, &signature, false, self.machine);
        let has_sub_groups = lockstep::has_sub_groups(&single);
        let wants_gangs =
            has_sub_groups || self.target.isa.vector_bits > 0 && self.settings.gang_width != Some(1);
        let mut scratch = Scratch::default();
        scratch.reserve(if wants_gangs { SCRATCH_SLACK as u64 } else { 0 }, 1);
        let locals = Variables::local_to(self.kernel, &mut scratch, wants_gangs);
        let prints = printf::lower_printf(&single);
        let private_bytes = private_arrays::private_bytes(single.function);
        self.check_limits(&signature, locals.bytes, private_bytes)?;
        buffers::note_unwritten(&single, &mut signature);
        let has_barriers = single.function.instructions().into_iter().any(barriers::is_barrier);
        let max_group_size = self.max_group_size(&signature, if has_barriers { private_bytes } else { 0 });
        let shared = Shared { signature: &signature, locals, scratch, has_barriers, max_group_size };

        let symbol = format!("{}{}", signature.name, self.settings.symbol_suffix);
        let entry = wrap::kernel_function(self.kernel, "clbake.entry");
        let (general, gangs) = match has_sub_groups {
            true => (
                self.in_lockstep(&shared, Order::Linear)?,
                Some(Ok(self.in_lockstep(&shared, Order::SubGroupsInRows)?)),
            ),
            false => (
                self.one_at_a_time(single, &shared),
                wants_gangs.then(|| self.in_gangs(&shared, Order::Rows, Strides::default())),
            ),
        };
        let (gangs, scalar_reason) = match gangs {
            Some(Ok(gangs)) => (Some(gangs), None),
            other => (None, other.and_then(Result::err)),
        };
        // Each version hands the launches that do not suit it to the one before.
        let mut versions = vec![(general, if has_sub_groups { "any_shape" } else { "one_at_a_time" })];
        if let Some(gangs) = gangs {
            let likely = gangs.likely_strides.clone();
            versions.push((gangs, "any_stride"));
            let special =
                likely.into_iter().filter_map(|strides| self.in_gangs(&shared, Order::Rows, strides).ok());
            versions.extend(special.map(|built| (built, "second_stride")));
        }
        let scratch_bytes = versions.iter().map(|(built, _)| built.scratch.bytes()).fold(0, u64::max);
        let any = |holds: fn(&Body) -> bool| versions.iter().any(|(built, _)| holds(&built.body));
        let likes_disjoint_buffers = any(|body| body.needs_disjoint_buffers || body.counters.is_some());
        let streams = any(|body| body.streams);
        let (main, _) = versions.pop().expect("there is always one");
        let mut functions = Vec::new();
        for (built, name) in versions {
            let fallback = wrap::kernel_function(self.kernel, &format!("{symbol}.{name}"));
            fallback.0.make_internal();
            fallback.add_attribute(Place::Function, "noinline");
            wrap::wrap(
                fallback,
                self.kernel,
                &signature,
                &built.body,
                self.variables,
                functions.first().copied(),
            );
            functions.insert(0, fallback);
        }
        wrap::wrap(entry, self.kernel, &signature, &main.body, self.variables, functions.first().copied());
        functions.insert(0, entry);

        let flag = |is_used: bool, flag: usize| if is_used { flag as u32 } else { 0 };
        let code = Code {
            symbol,
            scratch_bytes,
            local_memory_bytes: shared.locals.bytes,
            private_memory_bytes: private_bytes,
            variable_bytes: self.variables.map_or(0, |globals| globals.block_bytes),
            max_work_group_size: max_group_size,
            gang: gang_of(&main.body),
            free_tile: main
                .ignores_groups
                .then(|| plan::free_tile(gang_of(&main.body), main.body.axes, main.body.counters.is_some())),
            launch_flags: flag(likes_disjoint_buffers, launch::DISJOINT_BUFFERS)
                | flag(streams, launch::STREAMING)
                | flag(self.settings.checked, launch::SIZES),
            prints,
            scalar_reason,
        };
        Ok((Kernel { signature, code, remarks: main.remarks.into_iter().collect() }, functions))
    }

    fn check_limits(&self, signature: &Signature, local_bytes: u64, private_bytes: u64) -> Result<(), Error> {
        let group_size = signature
            .required_local_size
            .map_or(1, |size| size.map(u64::from).into_iter().fold(1, u64::saturating_mul));
        let limits = [
            (
                local_bytes,
                self.target.local_memory_bytes,
                "bytes of local memory",
                "make its `local` arrays smaller",
            ),
            (
                private_bytes,
                self.target.private_memory_bytes,
                "bytes of private memory a work-item",
                "move its large arrays into a `global` buffer",
            ),
            (
                group_size,
                self.target.max_work_group_size.into(),
                "work-items a group",
                "lower its `reqd_work_group_size`",
            ),
        ];
        match limits.into_iter().find(|(needed, limit, ..)| needed > limit) {
            Some((needed, limit, what, cure)) => Err(Error::program(
                format!("kernel `{}` needs {needed} {what}, and the device allows {limit}", signature.name),
                format!("{cure}, or raise the limit in a device file"),
            )),
            None => Ok(()),
        }
    }

    fn max_group_size(&self, signature: &Signature, private_bytes: u64) -> u32 {
        let affordable =
            1 << (PRIVATE_BYTES_PER_GROUP / private_bytes.max(1)).clamp(1, u32::MAX.into()).ilog2();
        signature
            .required_local_size
            .map_or(self.target.max_work_group_size.min(affordable), |size| size.into_iter().product())
    }

    fn is_on(&self, optimisation: Optimisation) -> bool {
        optimisation.is_on(self.settings)
    }

    /// The version that assumes nothing, and that the tests hold the others to.
    fn one_at_a_time(&self, item: Item, shared: &Shared) -> Built {
        let ignores_groups = self.is_on(Optimisation::FreeTiles) && ignores_groups(&item, shared);
        self.machine.run(item.function, SIMPLIFY);
        let (Regions { regions, kept }, scratch) = self.cut(&item, shared, shared.scratch, 1);
        let body = Body {
            regions: regions.into_iter().map(|region| (region, None)).collect(),
            kept,
            axes: [0, 1, 2],
            streams: false,
            counters: None,
            needs_disjoint_buffers: false,
            order: Order::Rows,
            strides: Strides::default(),
            shortest_row: 1,
        };
        Built { body, scratch, ignores_groups, remarks: BTreeSet::new(), likely_strides: Vec::new() }
    }

    /// A version in which each gang is one sub-group.
    fn in_lockstep(&self, shared: &Shared, order: Order) -> Result<Built, Error> {
        use Optimisation::{AnyAxis, DisjointBuffers, FreeTiles, SpentRows};
        let mut settings = Settings { gang_width: Some(SUB_GROUP_SIZE), ..self.settings.clone() };
        let unfit = [AnyAxis, DisjointBuffers, FreeTiles, SpentRows].map(Optimisation::name);
        let unfit = if order == Order::Linear { OPTIMISATIONS } else { &unfit };
        settings.disabled.extend(unfit.iter().map(|&name| name.to_owned()));
        let built = match self.target.isa.vector_bits {
            0 => Err("the instruction set has no vectors".to_owned()),
            _ => KernelCompiler { settings: &settings, ..*self }.in_gangs(shared, order, Strides::default()),
        };
        built.map_err(|reason| {
            Error::program(
                format!("kernel `{}` uses sub-groups, but {reason}", shared.signature.name),
                "share values through `local` memory and barriers instead",
            )
        })
    }

    /// Fails with the reason why work-items cannot run together.
    fn in_gangs(&self, shared: &Shared, order: Order, strides: Strides) -> Result<Built, String> {
        let item = Item::from_kernel(self.kernel, shared.signature, order != Order::Linear, self.machine);
        for stride in strides.args.iter().map(|&index| item.param(Input::Arg(index))) {
            stride.replace_uses(stride.ty().constant(strides.value));
        }
        if order == Order::Linear {
            item.take_linear_id();
        }
        printf::lower_printf(&item);
        if self.is_on(Optimisation::FreeTiles) {
            global_ids::recognise_global_ids(&item);
            self.machine.run(item.function, "adce");
        }
        let ignores_groups = self.is_on(Optimisation::FreeTiles) && ignores_groups(&item, shared);
        let fixed_size =
            shared.signature.required_local_size.filter(|_| !ignores_groups && order != Order::Linear);
        for (dimension, size) in fixed_size.into_iter().flatten().enumerate() {
            item.fix_local_size(dimension, size);
        }
        if self.is_on(Optimisation::SeparateSpaces) {
            passes::separate::separate_spaces(item.function);
        }
        self.machine.run(item.function, SIMPLIFY);
        canonicalise(item.function, self.machine);
        let knows_its_buffers = !buffers::has_indirect_pointers(&item, shared.signature);
        let needs_disjoint_buffers = !shared.has_barriers
            && knows_its_buffers
            && self.is_on(Optimisation::DisjointBuffers)
            && self.gains_from_disjoint_buffers(&item, shared.signature);
        if needs_disjoint_buffers {
            buffers::declare_disjoint(&item, shared.signature);
            self.machine
                .run(item.function, "gvn,loop-mssa(licm<allowspeculation>),dse,instcombine,simplifycfg");
        }
        canonicalise(item.function, self.machine);
        passes::vectors::split_vectors(
            item.function,
            &Cfg::of(item.function),
            self.target.isa.vector_bits,
            self.machine,
        );
        canonicalise(item.function, self.machine);
        if atomics::outline_retries(&Cfg::of(item.function)) {
            canonicalise(item.function, self.machine);
        }
        let cfg = Cfg::of(item.function);
        let mut remarks = BTreeSet::new();
        if let Some(access) = spin::find_spin(&cfg) {
            if order == Order::Rows {
                return Err(format!("a loop waits for another work-item{}", crate::place_of(access)));
            }
            let text = "a loop waits for another work-item, and never ends if that is in its own sub-group";
            remarks.insert(Remark { place: access.place(), text: text.to_owned() });
        }
        widen::can_widen(&item)?;
        let axes = if self.is_on(Optimisation::AnyAxis) {
            plan::choose_axes(&item, &cfg, self.target.isa, shared.signature)
        } else {
            [0, 1, 2]
        };
        let seeks_strides =
            order == Order::Rows && strides.args.is_empty() && self.is_on(Optimisation::UsualStrides);
        let likely_strides = match seeks_strides {
            true => likely_strides(&item, &cfg, &self.shapes_along(axes[0], &item, &cfg)),
            false => Vec::new(),
        };
        let limits = plan::Limits::of(
            &item,
            axes,
            ignores_groups,
            shared.has_barriers,
            shared.signature,
            self.settings,
        );

        let mut scratch = shared.scratch;
        let counters = (knows_its_buffers && self.is_on(Optimisation::ShadowCounters))
            .then(|| counters::shadow_counters(&item, &cfg, &mut scratch))
            .flatten();
        if self.is_on(Optimisation::IdleAtomics) {
            atomics::skip_idle_extremes(item.function);
        }
        let (Regions { regions, kept }, scratch) = self.cut(&item, shared, scratch, plan::MAX_WIDTH);
        // Barriers may have been simplified away.
        let limits =
            plan::Limits { is_lockstep: order != Order::Rows, rows_have_seats: regions.len() > 1, ..limits };
        let mut streams = false;
        let may_stream = self.target.isa.streaming_stores && self.is_on(Optimisation::StreamingStores);
        let streamed = if may_stream { buffers::write_only_args(&regions) } else { Vec::new() };
        let max_group_size = shared.has_barriers.then_some(shared.max_group_size);
        let compiler = RegionCompiler {
            machine: self.machine,
            isa: self.target.isa,
            settings: self.settings,
            axes,
            limits,
            streamed,
            max_group_size,
        };
        let widen = |region: Item| {
            let runner = compiler.compile(&region, &mut remarks);
            streams |= runner
                .and_then(|gangs| gangs.full)
                .is_some_and(|(full, _)| full.param(region.position(Input::Streaming)).is_used());
            (region, runner)
        };
        let regions: Vec<_> = regions.into_iter().map(widen).collect();
        let has_long_runs = regions.iter().any(|(region, _)| serial_loops::has_long_runs(region.function));
        // One lane is slower than plain code, and so are two that gather.
        let shortest_row = match () {
            () if order != Order::Rows || has_long_runs || self.settings.gang_width.is_some() => 1,
            () if remarks.is_empty() => 2,
            () => 3,
        };
        Ok(Built {
            body: Body {
                regions,
                kept,
                axes,
                streams,
                counters,
                needs_disjoint_buffers,
                order,
                strides,
                shortest_row,
            },
            scratch,
            ignores_groups,
            remarks,
            likely_strides,
        })
    }

    fn gains_from_disjoint_buffers(&self, item: &Item, signature: &Signature) -> bool {
        let cfg = Cfg::of(item.function);
        let axis = plan::choose_axes(item, &cfg, self.target.isa, signature)[0];
        let shapes = self.shapes_along(axis, item, &cfg);
        buffers::has_stores_that_could_wait(&cfg, &shapes)
            || buffers::has_stores_that_could_join(&cfg, &shapes)
    }

    fn shapes_along(&self, axis: usize, item: &Item, cfg: &Cfg) -> Shapes {
        let among = Among::Gang { axis, width: plan::register_lanes(self.target.isa), checks: true };
        Shapes::of(item, cfg, among, &Default::default())
    }

    /// Moves all memory of the item's own into scratch, and cuts it at barriers.
    fn cut(&self, item: &Item, shared: &Shared, mut scratch: Scratch, width: u32) -> (Regions, Scratch) {
        let seats = if shared.has_barriers { shared.max_group_size + wrap::SPARE_SEATS } else { width };
        memory_copies::lower_memory_copies(item.function);
        shared.locals.move_to(item.function, item.param(Input::LocalMemory));
        self.variables
            .inspect(|globals| globals.variables.move_to(item.function, item.param(Input::Variables)));
        let private_start = scratch.end();
        private_arrays::move_to_scratch(item, &mut scratch, seats);
        spaces::answer_space_queries(item, private_start..scratch.end());
        passes::relax_alignment(item.function);
        (barriers::cut_at_barriers(item, &mut scratch, seats, self.machine), scratch)
    }
}

fn ignores_groups(item: &Item, shared: &Shared) -> bool {
    let has_local_memory =
        shared.locals.bytes > 0 || shared.signature.args.iter().any(|arg| arg.kind == crate::ArgKind::Local);
    !shared.has_barriers
        && !has_local_memory
        && !item.params().any(|(input, param)| input.tells_groups_apart() && param.is_used())
}

/// The largest tile of any region, by dimension.
fn gang_of(body: &Body) -> [u32; 3] {
    let mut gang = [1; 3];
    for (_, runner) in &body.regions {
        if let Some(Gangs { lanes, full, .. }) = *runner {
            let tile = full.map_or(Tile { width: lanes, rows: 1 }, |(_, tile)| tile);
            gang[body.axes[0]] = gang[body.axes[0]].max(tile.width);
            gang[body.axes[1]] = gang[body.axes[1]].max(tile.rows);
        }
    }
    gang
}
