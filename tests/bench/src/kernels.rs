//! Kernel times, with every result checked against the peers'.

use std::fs;

use anyhow::{Result, anyhow};
use clbake_harness::{Baked, Case, Measurement, Outcome, Outcomes, Repeat, Tolerance};

use crate::table::{Table, duration, times};
use crate::{Options, PEERS, peaks};

pub const QUICK: Repeat = Repeat { launches: 3, seconds: 0.08 };
pub const FULL: Repeat = Repeat { launches: 5, seconds: 0.6 };

struct Row {
    name: String,
    clbake: Option<f64>,
    peers: [Option<f64>; 2],
    note: String,
}

impl Row {
    fn ratio(&self) -> Option<f64> {
        Some(self.peers.into_iter().flatten().reduce(f64::min)? / self.clbake?)
    }
}

pub struct Results {
    rows: Vec<Row>,
    note_heading: &'static str,
    /// Why a peer's time is left out.
    peer_faults: Vec<String>,
    /// Why a case has no ratio.
    pub faults: Vec<String>,
}

fn bake(options: &Options, cases: &[Case]) -> Result<Baked> {
    let mut baked = options.baker()?.bake(cases, &options.folder("kernels")?.join("out"))?;
    baked.runtime = options.held(baked.runtime);
    Ok(baked)
}

pub fn spin(options: &Options, cases: &[Case], seconds: f64) -> Result<()> {
    let outcomes = Outcomes::in_folder(&options.folder("clbake")?)?;
    bake(options, cases)?.run(Repeat { launches: 1, seconds }, &outcomes)?;
    for case in cases {
        println!("{}: {}", case.name, duration(outcomes.get(case).map_err(|why| anyhow!(why))?.seconds));
    }
    Ok(())
}

pub fn measure(options: &Options, cases: &[Case]) -> Result<Results> {
    let repeat = if options.quick { QUICK } else { FULL };
    let outcomes = |name| Outcomes::in_folder(&options.folder(name)?);
    let (ours, earlier) = (outcomes("clbake")?, outcomes("earlier")?);
    let theirs = [outcomes(PEERS[0].name())?, outcomes(PEERS[1].name())?];

    if !options.peers_only {
        eprintln!("Baking and running {} cases on clbake", cases.len());
        bake(options, cases)?.run(repeat, &ours)?;
    }
    for (peer, outcomes) in PEERS.into_iter().zip(&theirs) {
        let mut needed = cases.to_vec();
        needed.retain(|case| !(options.reuse_peers && outcomes.has(case)));
        if !needed.is_empty() {
            eprintln!("Running {} cases on {}", needed.len(), peer.name());
            options.peer(peer)?.run(&needed, repeat, outcomes)?;
        }
    }

    let mut results = Results { rows: Vec::new(), note_heading: "", peer_faults: vec![], faults: vec![] };
    for case in cases {
        let clbake = (!options.peers_only).then(|| ours.get(case));
        results.add(case, clbake, theirs.each_ref().map(|outcomes| outcomes.get(case)));
        ours.remove(case)?;
    }
    if options.reuse_peers {
        results.note_change(cases, &earlier)?;
    } else if !options.quick {
        results.note_peaks(options, cases)?;
    }
    Ok(results)
}

/// Neither peer is an oracle, so a result stands if another runtime agrees with it.
pub fn confirmed(tolerance: Tolerance, outcome: &Outcome, others: &[&Outcome]) -> Result<f64, String> {
    let measurement = outcome.as_ref().map_err(String::clone)?;
    if !measurement.wrote {
        return Err("wrote nothing".to_owned());
    }
    let mut why = "no other runtime has a result to check it by".to_owned();
    for other in others.iter().copied().flatten() {
        match tolerance.difference(&measurement.outputs, &other.outputs) {
            None => return Ok(measurement.seconds),
            Some(difference) => why = difference,
        }
    }
    Err(why)
}

impl Results {
    fn add(&mut self, case: &Case, clbake: Option<Outcome>, peers: [Outcome; 2]) {
        let mut row = Row { name: case.name.clone(), clbake: None, peers: [None; 2], note: String::new() };
        if let Some(clbake) = &clbake {
            let checked = confirmed(case.tolerance, clbake, &peers.each_ref());
            row.clbake = checked.map_err(|why| self.faults.push(format!("{}: {why}", case.name))).ok();
        }
        for (index, peer) in PEERS.into_iter().enumerate() {
            let others: Vec<_> = [&peers[1 - index]].into_iter().chain(&clbake).collect();
            let faults = if clbake.is_some() { &mut self.peer_faults } else { &mut self.faults };
            let fault =
                |why: String| faults.push(format!("{} on {}: {}", case.name, peer.name(), why.trim()));
            row.peers[index] = confirmed(case.tolerance, &peers[index], &others).map_err(fault).ok();
        }
        self.rows.push(row);
    }

    fn note_change(&mut self, cases: &[Case], earlier: &Outcomes) -> Result<()> {
        self.note_heading = "Speed against last run";
        for (row, case) in self.rows.iter_mut().zip(cases) {
            let Some(seconds) = row.clbake else { continue };
            if let Ok(before) = earlier.get(case) {
                row.note = format!("{:+.0}%", 100.0 * (before.seconds / seconds - 1.0));
            }
            earlier.put(case, &Ok(Measurement { seconds, ..Measurement::default() }))?;
        }
        Ok(())
    }

    fn note_peaks(&mut self, options: &Options, cases: &[Case]) -> Result<()> {
        self.note_heading = "clbake's share of the peak";
        for (row, bound) in self.rows.iter_mut().zip(peaks::bounds(options, cases)?) {
            if let Some((bound, seconds)) = bound.zip(row.clbake) {
                row.note = format!("{:.0}% of {}", 100.0 * bound.seconds / seconds, bound.peak);
            }
        }
        Ok(())
    }

    /// Slowest first.
    pub fn ratios(&self) -> Vec<(&str, f64)> {
        let mut ratios: Vec<_> =
            self.rows.iter().filter_map(|row| Some((&*row.name, row.ratio()?))).collect();
        ratios.sort_by(|a, b| a.1.total_cmp(&b.1));
        ratios
    }

    pub fn table(&self) -> String {
        let mut table = Table::new(["Kernel", "clbake", "PoCL", "Intel", "Ratio", self.note_heading]);
        for row in &self.rows {
            let [clbake, pocl, intel] =
                [row.clbake, row.peers[0], row.peers[1]].map(|time| time.map_or("none".to_owned(), duration));
            let ratio = row.ratio().map_or(String::new(), times);
            table.push([&row.name, &clbake, &pocl, &intel, &ratio, &row.note]);
        }
        let faults = self.peer_faults.iter().map(|fault| fault.split(['\n', ',']).next().unwrap_or_default());
        table.to_string() + &faults.map(|fault| format!("\nLeft out: {fault}\n")).collect::<String>()
    }

    pub fn summary(&self) -> String {
        let ratios = self.ratios();
        if ratios.is_empty() {
            return "No kernel has a ratio.\n".to_owned();
        }
        let mean = (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        let lowest: Vec<_> =
            ratios.iter().take(5).map(|(name, ratio)| format!("{name} {ratio:.2}x")).collect();
        format!(
            "Geometric mean over {} cases: **{mean:.2}x** the faster peer. Cases under 0.8x: {}.\n\
             Lowest: {}.\nMeasured on {}.\n",
            ratios.len(),
            ratios.iter().filter(|(_, ratio)| *ratio < 0.8).count(),
            lowest.join(", "),
            machine(),
        )
    }
}

fn machine() -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(": ")?.1));
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    format!("{cores} cores of {} ({})", model.unwrap_or("an unnamed CPU"), clbake_harness::host_device())
}

#[cfg(test)]
mod tests {
    use clbake_harness::{Output, Scalar};

    use super::*;

    fn ran(seconds: f64, value: f64) -> Outcome {
        let outputs = vec![Output::new(0, Scalar::Int, &[value])];
        Ok(Measurement { seconds, outputs, wrote: true, ..Measurement::default() })
    }

    fn judged(cases: Vec<(Outcome, [Outcome; 2])>) -> Results {
        let mut results = Results { rows: vec![], note_heading: "", peer_faults: vec![], faults: vec![] };
        for (clbake, peers) in cases {
            results.add(&Case { name: "k".to_owned(), ..Case::default() }, Some(clbake), peers);
        }
        results
    }

    #[test]
    fn the_mean_is_geometric_and_against_the_faster_peer() {
        let results = judged(vec![
            (ran(1.0, 7.0), [ran(2.0, 7.0), ran(50.0, 7.0)]),
            (ran(1.0, 7.0), [ran(50.0, 7.0), ran(8.0, 7.0)]),
        ]);
        assert!(results.summary().contains("**4.00x**"), "{}", results.summary());
    }

    #[test]
    fn a_wrong_peer_does_not_count() {
        let results = judged(vec![(ran(1.0, 7.0), [ran(0.1, 8.0), ran(3.0, 7.0)])]);
        assert_eq!(results.ratios(), [("k", 3.0)]);
        assert_eq!((results.faults.len(), results.peer_faults.len()), (0, 1));
    }

    #[test]
    fn a_wrong_or_unchecked_result_is_a_fault_with_no_ratio() {
        let results = judged(vec![
            (ran(1.0, 8.0), [ran(2.0, 7.0), ran(3.0, 7.0)]),
            (ran(1.0, 7.0), [Err("crashed".to_owned()), Err("crashed".to_owned())]),
        ]);
        assert_eq!((results.ratios().len(), results.faults.len()), (0, 2));
    }
}
