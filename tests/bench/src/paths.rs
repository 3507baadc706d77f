//! Start-up, memory, launches and transfers, through the archive and through the installable driver.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use clbake_harness::{Runtime, output_of};

use crate::table::{Table, duration, times};
use crate::{Options, PEERS, probe};

const SAMPLES: usize = 11;

/// One line of the table, on one runtime. Less is better.
struct Figure {
    name: String,
    value: f64,
    show: fn(f64) -> String,
}

/// The probes, linked one way.
struct Probes {
    first_result: PathBuf,
    paths: PathBuf,
}

impl Probes {
    fn link(library: &Path, folder: &Path) -> Result<Self> {
        Ok(Self {
            first_result: probe::compile("first_result.c", &[library], folder.join("first_result"))?,
            paths: probe::compile("paths.c", &[library], folder.join("paths"))?,
        })
    }

    fn run(&self, runtime: &Runtime) -> Result<Vec<Figure>> {
        let command = |probe: &Path| {
            let mut command = runtime.command(probe);
            command.arg(probe::file("add.cl"));
            command
        };
        // This one warms the runtime's cache.
        first_result(command(&self.first_result))?;
        let starts = (0..SAMPLES).map(|_| first_result(command(&self.first_result)));
        let (seconds, kibibytes) = starts.collect::<Result<_>>()?;
        let mut figures = vec![
            Figure { name: "Time to first result".to_owned(), value: median(seconds), show: duration },
            Figure { name: "Peak memory".to_owned(), value: median(kibibytes), show: mebibytes },
        ];
        for line in output_of(&mut command(&self.paths))?.lines() {
            let (name, seconds) = line.split_once('\t').with_context(|| format!("stray output: {line}"))?;
            figures.push(Figure { name: name.to_owned(), value: seconds.parse()?, show: duration });
        }
        Ok(figures)
    }
}

/// The seconds from starting the process until it has a result, and its peak memory in KiB.
fn first_result(mut command: Command) -> Result<(f64, f64)> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let mut lines = BufReader::new(child.stdout.take().context("no pipe")?).lines();
    lines.next().transpose()?;
    let seconds = start.elapsed().as_secs_f64();
    let memory = lines.next().transpose()?;
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok((seconds, memory.context("no peak memory")?.parse()?))
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn mebibytes(kibibytes: f64) -> String {
    format!("{:.1} MiB", kibibytes / 1024.0)
}

pub fn measure(options: &Options) -> Result<String> {
    eprintln!("Timing the paths around kernels");
    let out = options.folder("probes")?.join("out");
    let others = (1..options.programs).map(|number| format!("-DOTHER={number}"));
    let programs: Vec<_> = [String::new()].into_iter().chain(others).map(probe::program).collect();
    let clbake = options.held(options.baker()?.build(&programs, &out)?);
    let archive = Probes::link(&out.join("libkernels.a"), &options.folder("probes/archive")?)?;
    let loader = Probes::link(Path::new("-lOpenCL"), &options.folder("probes/loader")?)?;
    let columns = [
        archive.run(&clbake)?,
        loader.run(&clbake)?,
        loader.run(&options.peer(PEERS[0])?)?,
        loader.run(&options.peer(PEERS[1])?)?,
    ];

    let mut table = Table::new(["Path", "Archive", "ICD", "PoCL", "Intel", "Archive's ratio", "ICD's ratio"]);
    for (line, figure) in columns[0].iter().enumerate() {
        let values = columns.each_ref().map(|figures| figures[line].value);
        let [archive, icd, pocl, intel] = values.map(figure.show);
        let ratio =
            |value: f64| if value > 0.0 { times(values[2].min(values[3]) / value) } else { String::new() };
        table.push([&figure.name, &archive, &icd, &pocl, &intel, &ratio(values[0]), &ratio(values[1])]);
    }
    Ok(table.to_string())
}
