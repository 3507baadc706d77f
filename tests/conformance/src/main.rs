//! Runs other projects' OpenCL tests under the recorder, bakes what they built, and runs them again
//! from the bundle alone.

mod known;
mod phase;
mod pipeline;
mod report;
mod results;
mod suites;
mod verdict;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::known::Known;
use crate::pipeline::Pipeline;
use crate::results::Results;
use crate::suites::{Sources, Suite};

/// Records, bakes and replays OpenCL test suites, beside PoCL
#[derive(Parser)]
struct Options {
    /// tools, piglit, pyopencl, clblast; with --cts, names such as basic or images [default: all]
    suites: Vec<String>,
    #[command(flatten)]
    sources: Sources,
    /// Run only the tests with these names. One that ends in `*` is a prefix
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    only: Vec<String>,
    /// Run this many tests of each suite. A larger sample holds every smaller one
    #[arg(long, value_name = "COUNT")]
    sample: Option<usize>,
    /// Chooses the sample
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Leave out the tests whose saved results are as expected
    #[arg(long)]
    resume: bool,
    /// Run nothing, and report the saved results
    #[arg(long)]
    report: bool,
    /// Do not run PoCL. Otherwise it runs the tests for which it has no saved result
    #[arg(long)]
    no_peer: bool,
    /// Run only PoCL
    #[arg(long, conflicts_with = "no_peer")]
    peer_only: bool,
    #[command(flatten)]
    pipeline: Pipeline,
    /// Holds results, logs, recordings and bundles
    #[arg(long, value_name = "DIR", default_value = "build/conformance")]
    work: PathBuf,
}

fn main() -> ExitCode {
    let outcome = phase::serve_if_asked().unwrap_or_else(|| run(&Options::parse()));
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(options: &Options) -> Result<()> {
    let known = Known::load(options.pipeline.board.map(|board| board.name))?;
    let work = std::path::absolute(&options.work)?;
    let (mut rows, mut surprises) = (Vec::new(), Vec::new());
    for mut suite in options.sources.suites(&options.suites)? {
        let folder = work.join(&suite.name);
        let total = suite.tests.len();
        select(&mut suite, options);
        let mut results = Results::load(&folder)?;
        if !options.report {
            if !options.no_peer {
                let missing = suite.filtered(|test| !results.peer.contains_key(test));
                results.peer.extend(options.pipeline.run_peer(&missing, &folder)?);
                results.save(&folder)?;
            }
            if !options.peer_only {
                let is_settled = |test: &str| {
                    results.clbake.contains_key(test) && known.surprises(&suite, test, &results).is_empty()
                };
                let due = suite.filtered(|test| !(options.resume && is_settled(test)));
                results.clbake.extend(options.pipeline.run(&due, &known, &folder)?);
                results.save(&folder)?;
            }
        }
        rows.push(report::row(&suite, total, &results));
        for test in &suite.tests {
            let found = known.surprises(&suite, &test.name, &results);
            surprises.extend(found.into_iter().map(|surprise| format!("{}: {surprise}", suite.name)));
        }
    }
    ensure!(rows.iter().any(Option::is_some), "no test is selected, or none has a result");
    println!("{}", report::HEADING);
    rows.iter().flatten().chain(&surprises).for_each(|line| println!("{line}"));
    ensure!(
        surprises.is_empty(),
        "{} results differ from {}; the logs are in {}",
        surprises.len(),
        known::FILE,
        options.work.display()
    );
    Ok(())
}

fn select(suite: &mut Suite, options: &Options) {
    suite.tests.sort_by(|a, b| a.name.cmp(&b.name));
    if let Some(count) = options.sample {
        fastrand::Rng::with_seed(options.seed).shuffle(&mut suite.tests);
        suite.tests.truncate(count);
    }
    if !options.only.is_empty() {
        let matches = |name: &str, wanted: &str| {
            wanted.strip_suffix('*').map_or(name == wanted, |prefix| name.starts_with(prefix))
        };
        suite.tests.retain(|test| options.only.iter().any(|wanted| matches(&test.name, wanted)));
    }
}
