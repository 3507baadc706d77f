//! A device with a driver against its maker's own OpenCL.

use std::path::Path;

use anyhow::{Result, ensure};
use clbake_harness::{Argument, Case, Outcomes, Runtime};

use crate::Options;
use crate::kernels::{FULL, QUICK, confirmed};
use crate::table::{Table, duration, times};

/// Devices with drivers have OpenCL C 1.2, with no images.
pub fn within_reach(cases: Vec<Case>) -> Result<Vec<Case>> {
    let mut kept = Vec::new();
    for case in cases.into_iter().filter(|case| !case.options.contains("-cl-std=CL3.0")) {
        let is_image =
            |argument: &Argument| matches!(argument, Argument::Array(array) if array.channels.is_some());
        if !std::fs::read_to_string(&case.source)?.contains("image")
            || !case.arguments()?.iter().any(is_image)
        {
            kept.push(case);
        }
    }
    Ok(kept)
}

/// `theirs` is a folder of `.icd` files, or a library.
pub fn compare(options: &Options, cases: &[Case], theirs: &Path) -> Result<()> {
    let ours = match &options.baked {
        Some(folder) => Runtime::with_vendors(&folder.canonicalize()?.join("libkernels.so")),
        None => options.baker()?.build(cases, &options.folder("against")?.join("out"))?,
    };
    if options.bake_only {
        return Ok(());
    }
    let repeat = if options.quick { QUICK } else { FULL };
    let run = |runtime: Runtime, name| -> Result<Outcomes> {
        eprintln!("Running {} cases on {name}", cases.len());
        let outcomes = Outcomes::in_folder(&options.folder(name)?)?;
        runtime.run(cases, repeat, &outcomes).and(Ok(outcomes))
    };
    let (ours, theirs) = (run(ours, "clbake")?, run(Runtime::with_vendors(theirs), "peer")?);

    let (mut table, mut ratios, mut faults) =
        (Table::new(["Kernel", "clbake", "Peer", "Ratio"]), vec![], vec![]);
    for case in cases {
        let peer = theirs.get(case);
        match (confirmed(case.tolerance, &ours.get(case), &[&peer]), peer) {
            (Ok(seconds), Ok(peer)) => {
                ratios.push(peer.seconds / seconds);
                table.push([
                    &case.name,
                    &duration(seconds),
                    &duration(peer.seconds),
                    &times(peer.seconds / seconds),
                ]);
            }
            (_, Err(why)) => faults.push(format!("{} on the peer: {why}", case.name)),
            (Err(why), _) => faults.push(format!("{}: {why}", case.name)),
        }
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("{table}\nGeometric mean over {} cases: {mean:.2}x the peer.", ratios.len());
    ensure!(faults.is_empty(), "some results are wrong or missing:\n{}", faults.join("\n"));
    Ok(())
}
