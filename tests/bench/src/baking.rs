//! The time to bake a suite for one ISA, against PoCL's time to compile it. Both are cold, on one core.

use std::collections::BTreeSet;
use std::fs;
use std::time::Instant;

use anyhow::{Result, ensure};
use clbake_harness::{Case, Outcomes, Peer, Repeat, host_device};

use crate::table::duration;
use crate::{Options, probe};

pub fn measure(options: &Options, cases: &[Case]) -> Result<String> {
    eprintln!("Timing cold builds");
    fs::remove_dir_all(options.folder("cold")?)?;
    let folder = options.folder("cold")?;
    let mut programs = BTreeSet::new();
    let distinct = cases.iter().filter(|case| programs.insert((case.program(), &case.kernel)));
    let mut cases: Vec<_> = distinct.cloned().collect();

    let outcomes = Outcomes::in_folder(&folder.join("outcomes"))?;
    let pocl = options.peer(Peer::Pocl)?.with("POCL_CACHE_DIR", folder.join("pocl-cache"));
    pocl.run(&cases, Repeat { launches: 1, seconds: 0.0 }, &outcomes)?;
    // PoCL lacks some optional features.
    let mut theirs = 0.0;
    cases.retain(|case| outcomes.get(case).map(|outcome| theirs += outcome.compile_seconds).is_ok());
    ensure!(!cases.is_empty(), "PoCL builds none of the kernels");

    let device = if options.avx2 { "x86-64-v3" } else { host_device() };
    let cache = folder.join("clbake-cache").display().to_string();
    let baker = options.baker()?.with(["--device", device, "--jobs", "1", "--cache-dir", &cache]);
    // The runtime is built once a machine, so it goes into the cache before the clock starts.
    baker.build([&probe::program(String::new())], &folder.join("out"))?;
    let start = Instant::now();
    baker.build(&cases, &folder.join("out"))?;
    let ours = start.elapsed().as_secs_f64();

    fs::remove_dir_all(folder)?;
    Ok(format!(
        "Baking the {} kernels that PoCL can run for {device} takes {}, which is **{:.2} times** PoCL's cold compile, {}.\n",
        cases.len(),
        duration(ours),
        ours / theirs,
        duration(theirs)
    ))
}
