//! Compares clbake's speed with its peers'. docs/performance.md gives the method.

mod against;
mod baking;
mod chart;
mod estimates;
mod kernels;
mod page;
mod paths;
mod peaks;
mod probe;
mod table;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use clbake_harness::{Baker, Case, Peer, Runtime, load_suite};

const CRATE: &str = env!("CARGO_MANIFEST_DIR");

/// Runs the same kernels on clbake, PoCL and Intel's CPU runtime, and prints ratios to the faster peer.
///
/// The peers are taken from the conda prefixes in POCL_PREFIX and INTEL_OPENCL_PREFIX, or else installed
/// with micromamba.
#[derive(Parser)]
struct Options {
    /// Run only the cases whose names contain one of these
    filters: Vec<String>,
    /// A folder of cases to run in place of the project's own
    #[arg(long, value_name = "DIR")]
    suite: Option<PathBuf>,
    /// What to measure [default: everything, or only kernels with --quick, --suite or a filter]
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// Time each kernel briefly, and leave out the long ones and the machine's peaks
    #[arg(long)]
    quick: bool,
    /// For tuning: take the peers' times and outputs from earlier runs, and show clbake's change
    #[arg(long)]
    reuse_peers: bool,
    /// Run the kernels on the peers alone, to try out new cases
    #[arg(long, conflicts_with_all = ["only", "spin", "docs"])]
    peers_only: bool,
    /// For a profiler: launch each kernel on clbake alone for this long
    #[arg(long, value_name = "SECONDS")]
    spin: Option<f64>,
    /// In place of any timing, estimate cycles on Arm cores with QEMU and llvm-mca
    #[arg(long, conflicts_with_all = ["only", "spin", "peers_only", "reuse_peers", "avx2"])]
    estimates: bool,
    /// For a device with a driver: compare with the OpenCL in this library or folder of .icd files
    #[arg(long, value_name = "PATH", conflicts_with_all = ["only", "spin", "peers_only", "reuse_peers", "estimates", "docs"])]
    against: Option<PathBuf>,
    /// With --against, run what another machine baked into its build/bench/against/out
    #[arg(long, value_name = "DIR", requires = "against")]
    baked: Option<PathBuf>,
    /// With --against, only bake
    #[arg(long, requires = "against", conflicts_with = "baked")]
    bake_only: bool,
    /// Hold all three runtimes to AVX2
    #[arg(long)]
    avx2: bool,
    /// The number of programs in the bundle with which the paths are timed
    #[arg(long, default_value_t = 1, value_name = "N")]
    programs: u32,
    /// Write the tables and the chart into the pages in this folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["filters", "quick", "reuse_peers", "spin", "avx2", "bake"])]
    docs: Option<PathBuf>,
    /// The clbake to measure [default: the one beside this program]
    #[arg(long, value_name = "FILE")]
    clbake: Option<PathBuf>,
    /// Where the peers, bundles and outputs go
    #[arg(long, default_value = "build", value_name = "DIR")]
    build: PathBuf,
    /// Further arguments for `clbake build`
    #[arg(last = true)]
    bake: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Kernels,
    /// Start-up, memory, launches and transfers
    Paths,
    /// Bake time against PoCL's cold compile
    Baking,
}

impl Options {
    fn measures(&self, part: Part) -> bool {
        let whole_run = !self.quick && !self.peers_only && self.suite.is_none() && self.filters.is_empty();
        match self.only.is_empty() {
            true => part == Part::Kernels || whole_run,
            false => self.only.contains(&part),
        }
    }

    fn cases(&self) -> Result<Vec<Case>> {
        let mut cases = load_suite(&self.suite.clone().unwrap_or_else(|| Path::new(CRATE).join("suite")))?;
        let wanted = |case: &Case| match self.filters.is_empty() {
            true => !(self.quick && case.long),
            false => self.filters.iter().any(|filter| match self.spin {
                Some(_) => case.name == *filter,
                None => case.name.contains(filter),
            }),
        };
        cases.retain(wanted);
        ensure!(!cases.is_empty(), "no case matches {:?} (--spin takes whole names)", self.filters);
        Ok(cases)
    }

    fn baker(&self) -> Result<Baker> {
        Ok(Baker::new(self.clbake.as_deref())?.with(&self.bake))
    }

    fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.build.join(if self.avx2 { "bench-avx2" } else { "bench" }).join(name);
        std::fs::create_dir_all(&folder)?;
        Ok(folder.canonicalize()?)
    }

    fn peer(&self, peer: Peer) -> Result<Runtime> {
        Ok(self.held(peer.runtime(&self.build)?))
    }

    /// Each runtime reads only its own variables.
    fn held(&self, runtime: Runtime) -> Runtime {
        if !self.avx2 {
            return runtime;
        }
        runtime
            .with("CLBAKE_MAX_ISA", "v3")
            .with("POCL_KERNELLIB_NAME", "avx2")
            .with("POCL_LLVM_CPU_NAME", "haswell")
            .with("CL_CONFIG_CPU_TARGET_ARCH", "core-avx2")
    }
}

const PEERS: [Peer; 2] = [Peer::Pocl, Peer::Intel];

fn main() -> Result<ExitCode> {
    clbake_harness::serve_if_worker()?;
    let options = Options::parse();
    let cases = options.cases()?;
    if let Some(seconds) = options.spin {
        kernels::spin(&options, &cases, seconds)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(theirs) = &options.against {
        return against::compare(&options, &against::within_reach(cases)?, theirs).and(Ok(ExitCode::SUCCESS));
    }
    if options.estimates {
        let text = estimates::report(&options.baker()?, &cases, &options.folder("estimates")?)?;
        println!("{text}");
        if let Some(docs) = &options.docs {
            page::fill(&docs.join("neon-estimates.md"), "estimates", &text)?;
        }
        return Ok(ExitCode::SUCCESS);
    }

    let publish = |section: &str, text: &str| -> Result<()> {
        println!("{text}");
        options.docs.as_ref().map_or(Ok(()), |docs| page::fill(&docs.join("performance.md"), section, text))
    };
    if options.measures(Part::Kernels) {
        let results = kernels::measure(&options, &cases)?;
        if !results.faults.is_empty() {
            println!("{}\n{}", results.table(), results.summary());
            results.faults.iter().for_each(|fault| eprintln!("FAILED {fault}"));
            return Ok(ExitCode::FAILURE);
        } else if options.suite.is_some() {
            println!("{}", results.table());
            publish("other-suite", &results.summary())?;
        } else {
            publish("kernels", &results.table())?;
            publish("summary", &results.summary())?;
            if let Some(docs) = &options.docs {
                std::fs::write(docs.join("performance.svg"), chart::draw(&results.ratios()))?;
            }
        }
    }
    if options.measures(Part::Paths) {
        publish("paths", &paths::measure(&options)?)?;
    }
    if options.measures(Part::Baking) {
        publish("baking", &baking::measure(&options, &cases)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
