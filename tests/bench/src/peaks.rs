//! The least time that a kernel could take on this machine.

use std::process::Command;

use anyhow::{Context, Result};
use clbake_harness::{Case, output_of};

use crate::{Options, probe};

pub struct Bound {
    pub seconds: f64,
    /// The rate that sets it, in words.
    pub peak: String,
}

/// A bound for each case that states its bytes or operations.
pub fn bounds(options: &Options, cases: &[Case]) -> Result<Vec<Option<Bound>>> {
    let architecture = if options.avx2 { "-march=x86-64-v3" } else { "-march=native" };
    let flags = ["-O3", "-fopenmp", "-ffp-contract=fast", architecture];
    let mut probe = Command::new(probe::compile("peaks.c", &flags, options.folder("probes")?.join("peaks"))?);
    for case in cases.iter().filter(|case| case.bytes.is_some()) {
        probe.arg(case.footprint()?.to_string());
    }
    let rates = output_of(&mut probe)?.lines().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    let mut rates = rates.into_iter();
    let mut next_rate = || rates.next().context("the probe printed too few rates");

    let flops_rate = next_rate()?;
    let bound = |case: &Case| {
        let (amount, rate, unit) = match (&case.bytes, &case.flops) {
            (Some(bytes), _) => (bytes, next_rate()?, "GB/s"),
            (None, Some(flops)) => (flops, flops_rate, "GFLOP/s"),
            (None, None) => return Ok(None),
        };
        let peak = format!("{:.0} {unit}", rate / 1e9);
        Ok(Some(Bound { seconds: amount.value(&case.sizes)? / rate, peak }))
    };
    cases.iter().map(bound).collect()
}
