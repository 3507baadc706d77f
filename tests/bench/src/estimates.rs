//! Cycles on Arm cores as `llvm-mca` estimates them, for the default width against width 1.
//!
//! QEMU tells which instructions a launch executes, so no guess is needed of which loop is hot or
//! how many work-items it serves. `llvm-mca` then times stretches of that stream.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use clbake_harness::{Baker, Board, Case, Formula, Outcomes, Output, Player, output_of};

use crate::table::{Table, times};

const CORES: [&str; 2] = ["cortex-a53", "cortex-a72"];
/// The most work-items that are traced, by the launch's dimensions.
const CORNERS: [&[u64]; 3] = [&[512], &[128, 8], &[64, 4, 4]];
const STRETCHES: usize = 8;
const STRETCH_INSTRUCTIONS: usize = 600;
const PAGE_BYTES: u64 = 4096;

/// A table with a row for each kernel, and a line that sums it up.
pub fn report(baker: &Baker, cases: &[Case], folder: &Path) -> Result<String> {
    let mut seen = BTreeSet::new();
    let cases = cases.iter().filter(|case| !case.long);
    let cases = cases.filter(|case| seen.insert((case.program(), &case.kernel)));
    let cases = cases.map(corner_of).collect::<Result<Vec<_>>>()?;
    let narrow = Tracer::new(&baker.with(["--gang-width=1"]), &cases, &folder.join("narrow"))?;
    let wide = Tracer::new(baker, &cases, &folder.join("wide"))?;

    let mut table = Table::new(["Kernel", "A53, width 1", "A53", "Gain", "A72, width 1", "A72", "Gain"]);
    let mut gains = Vec::new();
    for case in &cases {
        eprintln!("{}", case.name);
        let ((before, expected), (after, found)) = (narrow.cycles(case)?, wide.cycles(case)?);
        // Atomics may run in another order, which the cases' tolerances allow for.
        if let Some(difference) = case.tolerance.difference(&found, &expected) {
            bail!("{} differs from width 1: {difference}", case.name);
        }
        let items: usize = case.range()?[1].iter().product();
        let each = |cycles: f64| format!("{:.1}", cycles / items as f64);
        let gain = [0, 1].map(|core| before[core] / after[core]);
        let [a, b] = [0, 1].map(|core| [each(before[core]), each(after[core]), times(gain[core])]);
        table.push([&case.name, &a[0], &a[1], &a[2], &b[0], &b[1], &b[2]].map(String::as_str));
        gains.push(gain);
    }
    let summary = |core: usize| {
        let mean = (gains.iter().map(|gain| gain[core].ln()).sum::<f64>() / gains.len() as f64).exp();
        let short = gains.iter().filter(|gain| gain[core] < 1.5).count();
        format!("{} on {}, with {short} under 1.5x", times(mean), CORES[core])
    };
    let (count, first, second) = (gains.len(), summary(0), summary(1));
    Ok(format!("The geometric mean of {count} estimated gains is {first}, and {second}.\n\n{table}"))
}

/// The case with the same data, and only its first work-items.
fn corner_of(case: &Case) -> Result<Case> {
    let [_, global, _] = case.range()?;
    let cut = global.iter().zip(CORNERS[global.len() - 1]).map(|(&size, &most)| most.min(size as u64));
    Ok(Case { global: cut.map(Formula::Number).collect(), ..case.clone() })
}

struct Tracer {
    player: Player,
    outcomes: Outcomes,
    /// The kernels' instructions, by address.
    code: BTreeMap<u64, String>,
}

impl Tracer {
    fn new(baker: &Baker, cases: &[Case], folder: &Path) -> Result<Self> {
        let mut player = baker.build_for(Board::AARCH64, cases, &folder.join("out"))?;
        let mut objdump = Command::new("llvm-objdump-22");
        let code =
            kernel_code(&output_of(objdump.args(["-d", "--no-show-raw-insn"]).arg(&player.executable))?);
        let (first, last) = code.keys().next().zip(code.keys().next_back()).context("no kernel is linked")?;
        let options = format!("-d exec,nochain -D trace -dfilter {first:#x}..{last:#x}");
        (player.workers, player.qemu_options) = (0, options.split(' ').map(str::to_owned).collect());
        Ok(Self { player, outcomes: Outcomes::in_folder(folder)?, code })
    }

    /// The launch's cycles on each of [`CORES`], and what it wrote.
    fn cycles(&self, case: &Case) -> Result<([f64; 2], Vec<Output>)> {
        self.player.run(std::slice::from_ref(case), &self.outcomes)?;
        let outputs = self.outcomes.get(case).map_err(|why| anyhow!("{}: {why}", case.name))?.outputs;
        self.outcomes.remove(case)?;
        let trace = self.outcomes.log().with_file_name("trace");
        let blocks = self.executed_blocks(&trace)?;
        fs::remove_file(&trace)?;

        let total = blocks.iter().map(|block| (block.end - block.start) as usize / 4).sum::<usize>();
        ensure!(total > 0, "{}: QEMU traced nothing", case.name);
        let sample = sample(&blocks, total);
        let lines: Vec<_> = sample.iter().map(|address| self.code[address].as_str()).collect();
        let file = trace.with_extension("s");
        fs::write(&file, format!("target:\n{}\n", lines.join("\n")))?;
        let [first, second] =
            CORES.map(|core| anyhow::Ok(mca_cycles(&file, core)? * total as f64 / sample.len() as f64));
        Ok(([first?, second?], outputs))
    }

    /// QEMU logs where each block starts. It ends at a branch or a page, or is split if it is long.
    fn executed_blocks(&self, trace: &Path) -> Result<Vec<Range<u64>>> {
        let (mut blocks, mut ends) = (Vec::<Range<u64>>::new(), BTreeMap::new());
        for line in BufReader::new(File::open(trace)?).lines() {
            let line = line?;
            let Some(start) = line.split('/').nth(1) else { continue };
            let start = u64::from_str_radix(start, 16)?;
            if !self.code.contains_key(&start) {
                continue;
            }
            let &mut (end, _) = ends.entry(start).or_insert_with(|| self.block_end(start));
            if let Some(last) = blocks.last_mut()
                && (last.start + 4..last.end).contains(&start)
                && ends[&last.start].1 != Some(start)
            {
                last.end = start;
            }
            blocks.push(start..end);
        }
        Ok(blocks)
    }

    /// Also gives where its branch leads.
    fn block_end(&self, start: u64) -> (u64, Option<u64>) {
        let mut end = start;
        while let Some(text) = self.code.get(&end) {
            end += 4;
            let name = text.split_whitespace().next().unwrap_or_default();
            if name.starts_with("b.")
                || ["b", "bl", "blr", "br", "ret", "cbz", "cbnz", "tbz", "tbnz"].contains(&name)
            {
                return (end, text.split_once("// 0x").and_then(|(_, to)| u64::from_str_radix(to, 16).ok()));
            }
            if end.is_multiple_of(PAGE_BYTES) {
                break;
            }
        }
        (end, None)
    }
}

/// From objdump's listing, with each address operand made a label and kept in a comment.
fn kernel_code(listing: &str) -> BTreeMap<u64, String> {
    let is_digest = |part: &str| part.len() == 16 && part.chars().all(|digit| digit.is_ascii_hexdigit());
    let is_kernel = |function: &&str| {
        let heading = function.lines().next().unwrap_or_default();
        let is_helper = ["<clbake.serial_loop", "__clbake_apart_"].iter().any(|name| heading.contains(name));
        is_helper || heading.trim_end_matches(">:").split('.').skip(1).any(is_digest)
    };
    let instruction = |line: &str| {
        let (address, text) = line.trim_start().split_once(':')?;
        let text = match text.split_once(" <").and_then(|(text, _)| text.rsplit_once("0x")) {
            Some((text, to)) => format!("{text}target // 0x{to}"),
            None => text.to_owned(),
        };
        Some((u64::from_str_radix(address, 16).ok()?, text))
    };
    listing.split("\n\n").filter(is_kernel).flat_map(str::lines).filter_map(instruction).collect()
}

/// The addresses in evenly spaced stretches of the stream, or in all of a short one.
fn sample(blocks: &[Range<u64>], total: usize) -> Vec<u64> {
    let period = total.div_ceil(STRETCHES).max(STRETCH_INSTRUCTIONS);
    // Each lies elsewhere in its part of the stream, which often repeats itself.
    let start = |part| part * period + (period - STRETCH_INSTRUCTIONS) * (part * 3 % STRETCHES) / STRETCHES;
    let stretches: Vec<_> =
        (0..STRETCHES).map(|part| start(part)..start(part) + STRETCH_INSTRUCTIONS).collect();
    let (mut sample, mut position) = (Vec::new(), 0);
    for block in blocks {
        let end = position + (block.end - block.start) as usize / 4;
        for stretch in &stretches[position / period..=(end - 1) / period] {
            let shared = position.max(stretch.start)..end.min(stretch.end);
            sample.extend(shared.map(|at| block.start + 4 * (at - position) as u64));
        }
        position = end;
    }
    sample
}

fn mca_cycles(file: &Path, core: &str) -> Result<f64> {
    let mut mca = Command::new("llvm-mca-22");
    mca.args(["-mtriple=aarch64", "-iterations=1", "-all-views=0", "-summary-view", "-call-latency=1"]);
    let summary = output_of(mca.arg(format!("-mcpu={core}")).arg(file))?;
    let cycles = summary.lines().find_map(|line| line.strip_prefix("Total Cycles:"));
    Ok(cycles.context("llvm-mca gave no total")?.trim().parse()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_kernels_are_read_from_a_listing() {
        let listing = "0000000000000010 <main>:\n      10:      \tret\n\n\
                       0000000000000014 <add.0123456789abcdef>:\n      14:      \tb.ne\t0x14 <add.0123456789abcdef>\n";
        let code: Vec<_> = kernel_code(listing).into_iter().collect();
        assert_eq!(code, [(0x14, "      \tb.ne\ttarget // 0x14".to_owned())]);
    }

    #[test]
    fn a_sample_follows_the_stream_in_proportion() {
        let blocks = (0..10_000).map(|index| if index < 7500 { 0..40 } else { 40..80 }).collect::<Vec<_>>();
        let sample = sample(&blocks, 100_000);
        assert_eq!(sample.len(), STRETCHES * STRETCH_INSTRUCTIONS);
        assert_eq!(sample.iter().filter(|&&address| address >= 40).count(), sample.len() / 4);
    }
}
